name: C++ leaves the error to its runtime
requires: [c++]
setup: c++ -std=c++17 -o prog "$SCENARIO_DIR/cache.cpp"
command: ./prog
faults: [read-only-dir]
expect: crash
---
name: C++ reports the error
requires: [c++]
setup: c++ -std=c++17 -o prog "$SCENARIO_DIR/cache.cpp"
command: ./prog careful
faults: [read-only-dir]
expect: clear-error
---
name: Rust leaves the error to its runtime
requires: [rustc]
setup: rustc -o prog "$SCENARIO_DIR/cache.rs"
command: ./prog
faults: [read-only-dir]
expect: crash
---
name: Rust reports the error
requires: [rustc]
setup: rustc -o prog "$SCENARIO_DIR/cache.rs"
command: ./prog careful
faults: [read-only-dir]
expect: clear-error
---
name: Fortran leaves the error to its runtime
requires: [gfortran]
setup: gfortran -o prog "$SCENARIO_DIR/cache.f90"
command: ./prog
faults: [read-only-dir]
expect: crash
---
name: Fortran reports the error
requires: [gfortran]
setup: gfortran -o prog "$SCENARIO_DIR/cache.f90"
command: ./prog careful
faults: [read-only-dir]
expect: clear-error
---
name: Python leaves the error to its runtime
command: [$PYTHON, $SCENARIO_DIR/cache.py, careless]
faults: [read-only-dir]
expect: crash
---
name: Python reports the error
command: [$PYTHON, $SCENARIO_DIR/cache.py, careful]
faults: [read-only-dir]
expect: clear-error
---
name: a Python library raises the error
command: [$PYTHON, $SCENARIO_DIR/cache.py, careless]
faults: [read-only-dir]
raises: [OSError]
expect: clear-error
---
name: a Python library raises one that hides the cause
command: [$PYTHON, $SCENARIO_DIR/cache.py, hides-it]
faults: [read-only-dir]
raises: [RuntimeError]
expect: vague-error
---
name: a Python exception with no traceback is uncaught all the same
command: [$PYTHON, $SCENARIO_DIR/cache.py, $HABIT, terse]
faults: [read-only-dir]
matrix: {HABIT: [careless, chains-it]}
expect: crash
---
name: unless it is the library's way to report an error
command: [$PYTHON, $SCENARIO_DIR/cache.py, chains-it, terse]
faults: [read-only-dir]
raises: [RuntimeError]
expect: clear-error
---
name: a message in the very same words is no exception
command: [$PYTHON, $SCENARIO_DIR/cache.py, quotes-it, terse]
faults: [read-only-dir]
expect: clear-error
---
name: a rank ends the job after a good message
requires: [mpicc, mpiexec]
setup: mpicc -g -o prog "$SCENARIO_DIR/abort.c"
ranks: 3
command: ./prog $HABIT
faults:
  - read-only-dir: {rank: 1}
matrix: {HABIT: [aborts, exits]}
expect: clear-error
---
name: a rank ends the job with none
requires: [mpicc, mpiexec]
setup: mpicc -g -o prog "$SCENARIO_DIR/abort.c"
ranks: 3
command: ./prog silent
faults:
  - read-only-dir: {rank: 1}
expect: vague-error
---
name: a rank crashes
requires: [mpicc, mpiexec]
setup: mpicc -g -o prog "$SCENARIO_DIR/abort.c"
ranks: 3
command: ./prog segv
faults:
  - read-only-dir: {rank: 1}
expect: {outcome: crash, signal: SIGSEGV}
