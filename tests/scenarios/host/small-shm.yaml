name: a segment that is only sized gives a bus error
setup: cc -o prog "$SCENARIO_DIR/segment.c" -lrt
command: ./prog careless
faults:
  - small-shm: {size: 1MiB}
expect: {outcome: crash, signal: SIGBUS}
---
name: one that is reserved gives a clear error
setup: cc -o prog "$SCENARIO_DIR/segment.c" -lrt
command: ./prog careful
faults:
  - small-shm: {size: 1MiB}
expect: clear-error
---
name: turning to other memory is a recovery
setup: cc -o prog "$SCENARIO_DIR/segment.c" -lrt
command: ./prog adapts
faults:
  - small-shm: {size: 1MiB}
expect: recovered
---
name: pages that are never touched take no room
setup: cc -o prog "$SCENARIO_DIR/segment.c" -lrt
command: ./prog sparse
faults:
  - small-shm: {size: 1MiB}
expect: not-triggered
