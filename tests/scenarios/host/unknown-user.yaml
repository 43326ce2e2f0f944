name: an unchecked look-up crashes
requires: [{run: id -un}]
setup: cc -o prog "$SCENARIO_DIR/node.c" -ldl
command: ./prog careless user
faults:
  - unknown-user
expect: {outcome: crash, signal: SIGSEGV}
---
name: a checked one is a clear error
requires: [{run: id -un}]
setup: cc -o prog "$SCENARIO_DIR/node.c" -ldl
command: ./prog careful user
faults:
  - unknown-user
expect: clear-error
---
name: doing without the name is a recovery
requires: [{run: id -un}]
setup: cc -o prog "$SCENARIO_DIR/node.c" -ldl
command: ./prog adapts user
faults:
  - unknown-user
expect: recovered
---
name: a program that never asks
setup: cc -o prog "$SCENARIO_DIR/node.c" -ldl
command: ./prog careless nothing
faults:
  - unknown-user
expect: not-triggered
