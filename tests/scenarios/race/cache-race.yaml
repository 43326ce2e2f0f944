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
name: an entry that takes several steps is caught between them
matrix:
  WAY: [index_first, index_between, index_second_time, index_moved, index_listed, index_polled, index_in_place,
        index_inside, empty_marker, folder_marker, folder_as_index, long_header]
command: [python3, -S, $SCENARIO_DIR/entries.py, $WAY]
faults: [cache-race]
expect: crash
---
name: two jobs make one name
matrix:
  WAY: [checked_mkdir, checked_link, checked_exclusive, folder_renamed]
command: [python3, -S, $SCENARIO_DIR/entries.py, $WAY]
faults: [cache-race]
expect: {outcome: crash, message: Errno}
---
name: an entry that is finished before it is named is safe
matrix:
  WAY: [index_last, index_moved_last, both_checked, folder_offered]
command: [python3, -S, $SCENARIO_DIR/entries.py, $WAY]
faults: [cache-race]
expect: recovered
---
name: ranks are caught though the entry has another name in each run
requires: [mpiexec]
matrix:
  WAY: [index_first, header_only, checked_mkdir]
ranks: 3
command: [python3, -S, $SCENARIO_DIR/entries.py, $WAY, hashed]
faults: [cache-race]
expect: crash
---
name: ranks are safe though the entry has another name in each run
requires: [mpiexec]
ranks: 3
command: [python3, -S, $SCENARIO_DIR/entries.py, index_last, hashed]
faults: [cache-race]
expect: recovered
---
name: an entry whose name cannot be foretold gets no pass
matrix:
  WAY: [index_first, header_only]
command: [python3, -S, $SCENARIO_DIR/entries.py, $WAY, spelled]
faults: [cache-race]
expect: unverified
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
