name: an unchecked allocation crashes
setup: cc -static -o prog "$SCENARIO_DIR/needs.c"
command: ./prog memory careless
faults:
  - host-memory: {limit: 64MiB}
expect: {outcome: crash, signal: SIGSEGV}
---
name: a checked one is a clear error
setup: cc -static -o prog "$SCENARIO_DIR/needs.c"
command: ./prog memory careful
faults:
  - host-memory: {limit: 50%}
expect: clear-error
---
name: no check helps against the OOM killer
setup: cc -static -o prog "$SCENARIO_DIR/needs.c"
command: ./prog memory careful
faults:
  - host-memory: {limit: 50%, mode: kill}
expect: {outcome: killed, signal: SIGKILL}
---
name: asking for the limit helps against the OOM killer
setup: cc -static -o prog "$SCENARIO_DIR/needs.c"
command: ./prog memory asks-slurm
faults:
  - host-memory: {limit: 64MiB, mode: kill}
expect: clear-error
---
name: fitting in to the limit is a recovery
setup: cc -static -o prog "$SCENARIO_DIR/needs.c"
command: ./prog memory adapts
faults:
  - host-memory: {limit: 64MiB}
expect: recovered
---
name: a small program never meets it
setup: cc -static -o prog "$SCENARIO_DIR/needs.c"
command: ./prog memory small
faults:
  - host-memory: {limit: 64MiB, mode: $MODE}
expect: not-triggered
matrix: {MODE: [refuse, kill]}
