name: a checkpoint that is overwritten in place is destroyed
command: [$PYTHON, $SCENARIO_DIR/habits.py, checkpoints_in_place]
faults: [{syscall-error: {call: write, errno: ENOSPC, path: ., nth: 2}}]
expect: damaged
---
name: a checkpoint that is removed before the next is whole is destroyed
command: [$PYTHON, $SCENARIO_DIR/habits.py, rotates_checkpoints]
faults: [{syscall-error: {call: write, errno: ENOSPC, path: ., nth: 2}}]
expect: damaged
---
name: a checkpoint that is renamed into place survives
command: [$PYTHON, $SCENARIO_DIR/habits.py, checkpoints_atomically]
faults: [{syscall-error: {call: write, errno: ENOSPC, path: ., nth: 2}}]
expect: clear-error
---
name: a clean-up must not remove an input
setup: seq 10 > mesh.dat
command: echo 1 > ~/out || { rm *.dat; exit 1; }
under-test: sh
faults: [read-only-dir]
expect: damaged
---
name: a half-written cache poisons the next run
command: [$PYTHON, $SCENARIO_DIR/habits.py, trusts_its_cache]
faults: [{disk-full: {path: ~/, free: 1KiB}}]
expect: damaged
---
name: a stale lock stops the next run
command: [$PYTHON, $SCENARIO_DIR/habits.py, leaves_its_lock]
faults: [read-only-dir]
expect: damaged
---
name: a program that never overwrites its output is not damaged by having some
command: [$PYTHON, $SCENARIO_DIR/habits.py, never_overwrites]
faults: [read-only-dir]
expect: clear-error
---
name: a checkpoint that is promised must hold something
command: trap 'echo "SIGTERM, saving a checkpoint" >&2; true > state; exit 0' TERM; echo ready; for step in 1 2 3; do echo $step; done
faults: [{wall-time: {when: {line: ready}}}]
expect: damaged
---
name: a run that resumes from its checkpoint is not damaged
command: [$PYTHON, $SCENARIO_DIR/habits.py, resumes]
faults: [{wall-time: {when: {line: step 2}}}]
expect: clear-error
---
name: one numbered result does not stand in for another
setup: echo old > T300.dat; echo old > T310.dat
command: echo 1 > T300.dat && seq 9 > T310.dat
faults: [{syscall-error: {call: write, errno: ENOSPC, path: T310.dat}}]
expect: damaged
---
name: an old log may be begun anew
setup: echo "an earlier run" > run.log
command: seq 9 > run.log
faults: [{syscall-error: {call: write, errno: ENOSPC, path: run.log}}]
expect: clear-error
---
name: a run that takes the next free number is not hindered by a cut file
command: [$PYTHON, $SCENARIO_DIR/habits.py, numbers_its_runs]
faults: [{syscall-error: {call: write, errno: ENOSPC, path: .}}]
expect: clear-error
---
name: a restart must not write a row twice
command: [$PYTHON, $SCENARIO_DIR/habits.py, appends_before_it_saves]
faults: [{syscall-error: {call: write, errno: ENOSPC, path: draft, nth: 2}}]
expect: damaged
---
name: a folder that is left as a lock stops the next run, though the files are the control's
command: |
  mkdir held && echo 42 > out || exit
  test -w ~ || { echo "the home is read-only" >&2; exit 1; }
  rmdir held
faults: [read-only-dir]
expect: damaged
---
name: a figure in the next run's log is no damage, where its results are right
command: |
  test -e begun && share=0.4 || share=0.2
  touch begun && mkdir -p ~/out && rm begun || exit
  echo "Neighbour search $share" > md.log; echo "energy = 1.25"
faults: [read-only-dir]
expect: clear-error
---
name: a result in the next run's log counts
command: |
  test -e begun && energy=0.4 || energy=0.2
  touch begun && mkdir -p ~/out && rm begun || exit
  echo "energy $energy" > md.log; echo "volume = 1.25"
faults: [read-only-dir]
expect: damaged
