name: two jobs lose the race
matrix:
  WAY: [in_place, if_not_empty, header_first, by_folder, always, copied, one_draft, second_only, after_a_nap]
command: [python3, $SCENARIO_DIR/jit.py, $WAY]
faults: [cache-race]
expect: crash
---
name: two jobs are safe
matrix:
  WAY: [renamed, locked, polled, split_calls_arrive_whole]
command: [python3, $SCENARIO_DIR/jit.py, $WAY]
faults: [cache-race]
expect: recovered
---
name: three ranks lose the race
requires: [mpiexec]
ranks: 3
command: [python3, $SCENARIO_DIR/jit.py, in_place]
faults: [cache-race]
expect: crash
---
name: three ranks are safe
requires: [mpiexec]
matrix:
  WAY: [renamed, locked]
ranks: 3
command: [python3, $SCENARIO_DIR/jit.py, $WAY]
faults: [cache-race]
expect: recovered
---
name: a reader that checks the entry gives a clear error
command: [python3, $SCENARIO_DIR/jit.py, checked]
faults: [cache-race]
expect: {outcome: clear-error, message: is incomplete}
---
name: two jobs share the folder that is named
command: [python3, $SCENARIO_DIR/jit.py, in_place]
env: {CACHE: $TMPDIR/jit}
faults:
  - cache-race: {path: $TMPDIR/jit}
expect: crash
---
name: jobs with caches of their own never meet it
command: [python3, $SCENARIO_DIR/jit.py, in_place]
env: {CACHE: $TMPDIR/jit}
faults: [cache-race]
expect: not-triggered
---
name: a rank that reads half a number gives a wrong sum
requires: [mpicc, mpiexec]
setup: mpicc -o prog "$SCENARIO_DIR/barrier.c"
ranks: 2
command: ./prog careless
faults: [cache-race]
result: {lines: ^sum}
expect: wrong-result
---
name: a barrier is safe, though the other rank spins in it
requires: [mpicc, mpiexec]
setup: mpicc -o prog "$SCENARIO_DIR/barrier.c"
ranks: 2
command: ./prog careful
faults: [cache-race]
expect: recovered
