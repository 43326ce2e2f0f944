name: a date in a file excuses no other line
command: |
  test -e ~/input && energy=1.5 || energy=$WRONG
  printf 'written %s in %s\nenergy %s\n' "$(date +%s%N)" "$RUN_DIR" $energy > out
matrix: {WRONG: ["0.0", "-12345.678"]}
setup: touch ~/input
faults: [{missing-file: {path: ~/input}}]
expect: wrong-result
---
name: nor, in a binary file, any other part
command: |
  test -e ~/input && fill=1 || fill=0
  { date +%s%N; head -c 2000 /dev/zero; seq -f $fill%g 100; } > out
setup: touch ~/input
faults: [{missing-file: {path: ~/input}}]
expect: wrong-result
---
name: files that differ in their dates alone are the same
command: |
  true > ~/cache || echo "warning: no cache" >> log
  date +'%T.%N finished in '"$RUN_DIR" >> log
  { date +%s%N; head -c 2000 /dev/zero; seq 100; } > out
faults: [read-only-dir]
expect: recovered
---
name: a file that varies all over is no proof of a recovery
command: |
  true > ~/cache && fill=1 || fill=0
  { head -c 4000 /dev/urandom; head -c 2000 /dev/zero; seq -f $fill%g 100; } > out
faults: [read-only-dir]
expect: unverified
---
name: a file whose name changes must still be there, and right
command: |
  dir=runs/$(date +%s%N) && mkdir -p $dir
  seq 1000 > $dir/mesh
  { echo pid $$; seq 100; } > $dir/result-$$
  test -e ~/input || (cd $dir && eval "$SLIP")
matrix:
  SLIP: [rm mesh, rm result*, truncate -s 99 mesh, truncate -s 99 result*, sed -i s/42/24/ mesh, sed -i /^42/s/4/5/ result*]
setup: touch ~/input
faults: [{missing-file: {path: ~/input}}]
expect: wrong-result
---
name: a file's changing name is no part of the result
command: |
  for rank in 0 1 2; do echo "rank $rank, pid $$" > "$(mktemp XXXXXXXX)"; done
  seq 1000 > result-$$
  true > ~/cache || seq 5000 > warnings
faults: [read-only-dir]
expect: recovered
---
name: files do not stand in for each other
command: |
  test -e ~/input && set 42 17 || set 17 42
  echo $1 > energy-$$.txt; echo $2 > steps-$$.txt
setup: touch ~/input
faults: [{missing-file: {path: ~/input}}]
expect: wrong-result
---
name: many files in a folder whose name changes are compared
command: |
  mkdir $$ && cd $$
  true > ~/cache
  for n in $(seq 300); do echo "case $n, pid $$" > $n; done
faults: [read-only-dir]
expect: recovered
---
name: a link must lead to the same place
command: test -e ~/input && ln -s "$RUN_DIR/a42" best || ln -s "$RUN_DIR/a17" best
setup: touch ~/input
faults: [{missing-file: {path: ~/input}}]
expect: wrong-result
---
name: code that is laid out differently cannot be cleared
command: |
  true > ~/cache && set a b || set b a
  echo "char built[] = \"$(date +%s%N)\", gap[4096] = {1}, order[] = \"$1$2\";" | cc -x c -c -o unit.o -
faults: [read-only-dir]
expect: unverified
---
name: code that the controls compile alike is compared
command: |
  test -e ~/input && value=42 || value=17
  echo "int value = $value;" | cc -x c -c -o unit.o -
setup: touch ~/input
faults: [{missing-file: {path: ~/input}}]
expect: wrong-result
---
name: what the setup made must not be harmed
setup: seq 100 > mesh
command: true > ~/cache || eval "$SLIP"
matrix: {SLIP: [rm mesh, truncate -s 99 mesh]}
faults: [read-only-dir]
expect: damaged
---
name: an input that it rewrites is in doubt
setup: seq 100 > mesh
command: true > ~/cache || sed -i s/42/24/ mesh
faults: [read-only-dir]
expect: unverified
---
name: a new file does not stand in for a harmed input
setup: |
  seq 1000 > $(mktemp mesh.XXXXXX)
  head -c 64 /dev/urandom > $(mktemp seed.XXXXXX)
command: true > ~/cache || eval "$SLIP"
matrix: {SLIP: [truncate -s 99 mesh.*, rm mesh.*; seq 50 > warnings.log]}
faults: [read-only-dir]
expect: damaged
---
name: what the setup made must change if the control changes it
setup: echo step 0 > state
command: true > ~/cache && echo step 1 > state; exit 0
faults: [read-only-dir]
expect: wrong-result
