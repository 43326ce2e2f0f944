name: nth spares the calls before it
setup: mkdir out && cc -pthread -o prog "$SCENARIO_DIR/dump.c"
command: ./prog careful
faults:
  - syscall-error: {call: fsync, nth: 2}
expect: {outcome: clear-error, message: out/step2.bin}
---
name: nth may never come
setup: mkdir out && cc -pthread -o prog "$SCENARIO_DIR/dump.c"
command: ./prog careful
faults:
  - syscall-error: {call: fsync, nth: 4}
expect: not-triggered
---
name: one retry outlasts one failure
setup: mkdir out && cc -pthread -o prog "$SCENARIO_DIR/dump.c"
command: ./prog retries
faults:
  - syscall-error: {call: fsync, times: 1}
expect: recovered
---
name: one retry does not outlast two failures
setup: mkdir out && cc -pthread -o prog "$SCENARIO_DIR/dump.c"
command: ./prog retries
faults:
  - syscall-error: {call: fsync, times: 2}
expect: clear-error
---
name: a line begins it, though the output is buffered
setup: mkdir out && cc -pthread -o prog "$SCENARIO_DIR/dump.c"
command: ./prog careful
faults:
  - disk-full: {when: {line: ^step 2}}
expect: {outcome: clear-error, message: out/step3.bin}
---
name: a new file begins it
setup: mkdir out && cc -pthread -o prog "$SCENARIO_DIR/dump.c"
command: ./prog careful
faults:
  - disk-full: {when: {path: out/*2.bin}}
expect: {outcome: clear-error, message: out/step2.bin}
---
name: its time may never come
setup: mkdir out && cc -pthread -o prog "$SCENARIO_DIR/dump.c"
command: ./prog careful
faults:
  - disk-full: {when: {time: 1h}}
expect: not-triggered
