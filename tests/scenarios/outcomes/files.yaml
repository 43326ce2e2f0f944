name: a date in a file excuses no other line
command: |
  true > ~/cache && energy=1.5 || energy=$WRONG
  printf 'written %s in %s\nenergy %s\n' "$(date +%s%N)" "$RUN_DIR" $energy > out
matrix: {WRONG: ["0.0", "-12345.678"]}
faults: [read-only-dir]
expect: wrong-result
---
name: nor, in a binary file, any other part
command: |
  true > ~/cache && fill=1 || fill=0
  { date +%s%N; head -c 2000 /dev/zero; seq -f $fill%g 100; } > out
faults: [read-only-dir]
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
name: a file that varies all over proves nothing where two controls agree
command: |
  true > ~/cache && fill=1 || fill=0
  { head -c 4000 /dev/urandom; head -c 2000 /dev/zero; seq -f $fill%g 100; } > out
faults: [read-only-dir]
expect: recovered
---
name: a file whose name changes must still be there, and right
command: |
  dir=runs/$(date +%s%N) && mkdir -p $dir
  seq 1000 > $dir/mesh
  { echo pid $$; seq 100; } > $dir/result-$$
  true > ~/cache || (cd $dir && eval "$SLIP")
matrix:
  SLIP: [rm mesh, rm result*, truncate -s 99 mesh, truncate -s 99 result*, sed -i s/42/24/ mesh, sed -i /^42/s/4/5/ result*]
faults: [read-only-dir]
expect: wrong-result
---
name: but its name is no part of the result
command: |
  for rank in 0 1 2; do echo "rank $rank, pid $$" > "$(mktemp XXXXXXXX)"; done
  seq 1000 > result-$$
  true > ~/cache || seq 5000 > warnings
faults: [read-only-dir]
expect: recovered
---
name: files do not stand in for each other
command: |
  true > ~/cache && set 42 17 || set 17 42
  echo $1 > energy-$$.txt; echo $2 > steps-$$.txt
faults: [read-only-dir]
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
command: true > ~/cache && ln -s "$RUN_DIR/a42" best || ln -s "$RUN_DIR/a17" best
faults: [read-only-dir]
expect: wrong-result
---
name: code that is compiled in the run may be laid out differently
command: |
  true > ~/cache && set a b || set b a
  echo "char built[] = \"$(date +%s%N)\", gap[4096] = {1}, order[] = \"$1$2\";" | cc -x c -c -o unit.o -
  ar rc unit.a unit.o
faults: [read-only-dir]
expect: recovered
---
name: but not if the controls compile it alike
command: |
  true > ~/cache && value=42 || value=17
  echo "int value = $value;" | cc -x c -c -o unit.o -
faults: [read-only-dir]
expect: wrong-result
---
name: what the setup made must not be harmed
setup: seq 100 > mesh
command: true > ~/cache || eval "$SLIP"
matrix: {SLIP: [rm mesh, truncate -s 99 mesh, sed -i s/42/24/ mesh]}
faults: [read-only-dir]
expect: wrong-result
---
name: nor may a file that it made stand in for a harmed one
setup: |
  seq 1000 > $(mktemp mesh.XXXXXX)
  head -c 64 /dev/urandom > $(mktemp seed.XXXXXX)
command: true > ~/cache || eval "$SLIP"
matrix: {SLIP: [truncate -s 99 mesh.*, rm mesh.*; seq 50 > warnings.log]}
faults: [read-only-dir]
expect: wrong-result
---
name: what the setup made must change if the control changes it
setup: echo step 0 > state
command: true > ~/cache && echo step 1 > state; exit 0
faults: [read-only-dir]
expect: wrong-result
