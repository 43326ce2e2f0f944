name: an unchecked write leaves a short file
setup: mkdir out && cc -pthread -o prog "$SCENARIO_DIR/dump.c"
command: ./prog careless
faults:
  - disk-full: {free: 10000}
expect: wrong-result
---
name: a checked one is a clear error
setup: mkdir out && cc -pthread -o prog "$SCENARIO_DIR/dump.c"
command: ./prog careful
faults:
  - disk-full: {free: 10000}
expect: {outcome: clear-error, message: [out/step3.bin, No space left]}
---
name: a quota has an errno of its own
setup: mkdir out && cc -pthread -o prog "$SCENARIO_DIR/dump.c"
command: ./prog careful
faults:
  - disk-full: {quota: true}
expect: {outcome: clear-error, message: Disk quota exceeded}
---
name: just enough room
setup: mkdir out && cc -pthread -o prog "$SCENARIO_DIR/dump.c"
command: ./prog careless
faults:
  - disk-full: {free: 12000}
expect: not-triggered
