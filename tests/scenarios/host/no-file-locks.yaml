name: a bare number is vague
setup: mkdir out && cc -pthread -o prog "$SCENARIO_DIR/dump.c"
command: ./prog terse
faults:
  - no-file-locks
expect: vague-error
---
name: the reason is clear
setup: mkdir out && cc -pthread -o prog "$SCENARIO_DIR/dump.c"
command: ./prog careful
faults:
  - no-file-locks
expect: clear-error
---
name: a program that takes no lock never meets it
setup: mkdir out && cc -pthread -o prog "$SCENARIO_DIR/dump.c"
command: ./prog lock-free
faults:
  - no-file-locks
expect: not-triggered
---
name: h5py fails with errno 37
command: [$PYTHON, $SCENARIO_DIR/store.py]
faults:
  - no-file-locks
raises: [OSError]
expect: {outcome: clear-error, message: errno = 37}
---
name: h5py runs once it is told not to lock
command: [$PYTHON, $SCENARIO_DIR/store.py]
faults:
  - no-file-locks
env: {HDF5_USE_FILE_LOCKING: "FALSE"}
expect: not-triggered
---
name: a script that then tells h5py not to lock recovers
command: $PYTHON "$SCENARIO_DIR/store.py" 2>&- || HDF5_USE_FILE_LOCKING=FALSE $PYTHON "$SCENARIO_DIR/store.py"
faults:
  - no-file-locks
expect: recovered
