name: ranks that wait with no deadline hang
requires: [mpicc, mpiexec]
setup: mpicc -o prog "$SCENARIO_DIR/relay.c"
ranks: 2
command: ./prog careless
timeout: 8s
faults:
  - rank-stall: {rank: 1, when: {line: step 2}}
expect: hang
---
name: a deadline lets the others say so, whichever rank it is
requires: [mpicc, mpiexec]
setup: mpicc -o prog "$SCENARIO_DIR/relay.c"
ranks: 2
command: ./prog careful
faults:
  - rank-stall: {when: {line: step 2}}
expect: clear-error
---
name: giving up is not enough without the reason
requires: [mpicc, mpiexec]
setup: mpicc -o prog "$SCENARIO_DIR/relay.c"
ranks: 2
command: ./prog vague
faults:
  - rank-stall: {rank: 1, when: {line: step 2}}
expect: vague-error
