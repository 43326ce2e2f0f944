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
---
name: a script that does not trap the signal takes its program with it
setup: cc -o prog "$SCENARIO_DIR/steps.c"
command: ./prog careful; exit
faults:
  - wall-time: {when: {line: step 2}}
expect: {outcome: killed, signal: SIGTERM}
---
name: a warning to the program alone spares the script
setup: cc -o prog "$SCENARIO_DIR/steps.c"
command: ./prog careful; exit
faults:
  - wall-time: {when: {line: step 2}, to: program}
expect: clear-error
---
name: a script that traps the signal lets its program save
setup: cc -o prog "$SCENARIO_DIR/steps.c"
command: 'trap : TERM; ./prog careful'
faults:
  - wall-time: {when: {line: step 2}}
expect: clear-error
---
name: a warning to the shell that it does not pass on is lost
setup: cc -o prog "$SCENARIO_DIR/steps.c"
command: 'trap : USR1; ./prog patient'
faults:
  - wall-time: {when: {line: step 2}, to: shell, signal: SIGUSR1, grace: 10ms}
expect: {outcome: killed, signal: SIGKILL}
---
name: a warning to the shell that it passes on is heard
setup: cc -o prog "$SCENARIO_DIR/steps.c"
command: trap 'kill -USR1 $!; wait $!; exit' USR1; ./prog patient & wait
faults:
  - wall-time: {when: {line: step 2}, to: shell, signal: SIGUSR1}
expect: clear-error
