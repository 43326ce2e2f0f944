name: an unchecked open crashes
setup: mkdir out && cc -pthread -o prog "$SCENARIO_DIR/dump.c" && echo 7 >mesh.dat
command: ./prog careless mesh.dat
faults:
  - missing-file: {path: mesh.dat}
expect: {outcome: crash, signal: SIGSEGV}
---
name: a checked one is a clear error
setup: mkdir out && cc -pthread -o prog "$SCENARIO_DIR/dump.c" && echo 7 >mesh.dat
command: ./prog careful mesh.dat
faults:
  - missing-file: {path: mesh.dat}
expect: clear-error
---
name: a file that is not read is not missed
setup: mkdir out && cc -pthread -o prog "$SCENARIO_DIR/dump.c" && echo 7 >mesh.dat
command: ./prog careless
faults:
  - missing-file: {path: mesh.dat}
expect: not-triggered
