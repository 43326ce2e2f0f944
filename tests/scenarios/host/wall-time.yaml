name: the signal ends a program that does not catch it
setup: cc -o prog "$SCENARIO_DIR/steps.c"
command: ./prog careless
faults:
  - wall-time: {when: {line: step 2}}
expect: {outcome: killed, signal: SIGTERM}
---
name: the kill ends one that ignores it
setup: cc -o prog "$SCENARIO_DIR/steps.c"
command: ./prog deaf
faults:
  - wall-time: {when: {line: step 1}, grace: 10ms}
expect: {outcome: killed, signal: SIGKILL}
---
name: a checkpoint lets it go on
setup: cc -o prog "$SCENARIO_DIR/steps.c"
command: ./prog careful
faults:
  - wall-time: {when: {line: step 2}, signal: $SIGNAL}
matrix: {SIGNAL: [SIGTERM, SIGUSR1]}
expect: {outcome: clear-error, resume: ./prog careful}
---
name: it finishes in time
setup: cc -o prog "$SCENARIO_DIR/steps.c"
command: ./prog careless
faults:
  - wall-time: {when: {time: 1h}}
expect: not-triggered
