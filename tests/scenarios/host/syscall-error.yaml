name: an unchecked write loses data
setup: mkdir out && cc -pthread -o prog "$SCENARIO_DIR/dump.c"
command: ./prog careless
faults:
  - syscall-error: {call: write, path: out}
expect: wrong-result
---
name: a checked close is a clear error
setup: mkdir out && cc -pthread -o prog "$SCENARIO_DIR/dump.c"
command: ./prog careful
faults:
  - syscall-error: {call: close, errno: ESTALE, path: out}
expect: clear-error
---
name: a call that is never made
setup: mkdir out && cc -pthread -o prog "$SCENARIO_DIR/dump.c"
command: ./prog careless
faults:
  - syscall-error: {call: rename}
expect: not-triggered
