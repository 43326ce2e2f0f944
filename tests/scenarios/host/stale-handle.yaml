name: an unchecked write loses data
setup: mkdir out && cc -pthread -o prog "$SCENARIO_DIR/dump.c"
command: ./prog careless
faults:
  - stale-handle: {path: out/step2.bin}
expect: wrong-result
---
name: a checked write is a clear error, though the file could be opened
setup: mkdir out && cc -pthread -o prog "$SCENARIO_DIR/dump.c"
command: ./prog careful
faults:
  - stale-handle: {path: out/step2.bin}
expect: {outcome: clear-error, message: cannot write out/step2.bin}
---
name: a failed read is a clear error in the system's own words
setup: echo 7 >mesh.dat
command: cat mesh.dat
faults:
  - stale-handle: {path: mesh.dat}
expect: clear-error
---
name: a script that opens the file again recovers
setup: echo 7 >mesh.dat
command: cat mesh.dat 2>/dev/null || cat mesh.dat
faults:
  - stale-handle: {path: mesh.dat, times: 1}
expect: recovered
