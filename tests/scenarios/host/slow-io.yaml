name: a stuck mount hangs a program that only waits
setup: mkdir out && cc -pthread -o prog "$SCENARIO_DIR/dump.c"
command: ./prog careful
faults:
  - slow-io: {path: out, delay: forever}
timeout: 4s
expect: hang
---
name: a watchdog thread goes on, and says so
setup: mkdir out && cc -pthread -o prog "$SCENARIO_DIR/dump.c"
command: ./prog watchful
faults:
  - slow-io: {path: out, delay: forever}
expect: clear-error
---
name: a slow one is waited for
setup: mkdir out && cc -pthread -o prog "$SCENARIO_DIR/dump.c"
command: ./prog careful
faults:
  - slow-io: {path: out, delay: 10ms}
expect: recovered
---
name: another mount is slow
setup: mkdir out && cc -pthread -o prog "$SCENARIO_DIR/dump.c"
command: ./prog careful
faults:
  - slow-io: {path: archive, delay: forever}
expect: not-triggered
