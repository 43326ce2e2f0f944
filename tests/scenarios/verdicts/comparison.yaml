name: a retry that appends its rows again is wrong
command: [$PYTHON, $SCENARIO_DIR/habits.py, appends_again]
faults: [{syscall-error: {call: fsync, times: 1}}]
expect: wrong-result
---
name: a value that changes when its input is missing is wrong, whatever its label
setup: echo 55.0 > rate
command: value=$(cat rate 2> /dev/null || echo 12.5); printf "$FORM\n" $value
matrix: {FORM: ["lifetime: %s ns", "wall time %s s", "bandwidth = %s GB/s", "block size %.0f"]}
faults: [{missing-file: {path: rate}}]
expect: wrong-result
---
name: a clock column does not excuse the rest of a long table
setup: echo 2 > factor
command: [$PYTHON, $SCENARIO_DIR/habits.py, long_table]
faults: [{missing-file: {path: factor}}]
expect: wrong-result
---
name: a random id does not excuse a NaN beside it
command: true > ~/cache && energy=1.5 || energy=nan; echo "run $(mktemp -u XXXXXXXX) energy $energy"
faults: [read-only-dir]
expect: wrong-result
---
name: the last byte of a large file counts
setup: printf 1 > flag
command: head -c 40000000 /dev/zero > field; cat flag >> field 2> /dev/null || printf 2 >> field
faults: [{missing-file: {path: flag}}]
expect: wrong-result
---
name: a random table that is cut is wrong
command: od -An -v -N 4000 -t u2 /dev/urandom | cat > samples 2> /dev/null; echo done
faults: [{disk-full: {free: 12000}}]
expect: wrong-result
---
name: a changed value is unverified where no work was lost
command: true > ~/cache && echo energy 1.5 || echo energy 2.5
faults: [read-only-dir]
expect: unverified
---
name: a declared result decides what the default cannot
command: true > ~/cache && echo method 1 || echo method 2; echo energy 1.5
result: {lines: ^energy}
faults: [read-only-dir]
expect: recovered
---
name: an old result that the run did not write again proves nothing
setup: echo 42 > answer
command: echo 42 > answer; exit 0
result: {command: cat answer}
faults: [{read-only-dir: {path: .}}]
expect: unverified
---
name: a steady value is no measure of the run for having the label of one
command: true > ~/cache && printf "$FORM\n" 25.125 || printf "$FORM\n" 0
matrix: {FORM: ["bandwidth = %.3f", "blocks %.0f"]}
faults: [read-only-dir]
expect: wrong-result
