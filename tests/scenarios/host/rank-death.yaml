name: a checkpoint written in place is lost
requires: [mpicc, mpiexec]
setup: mpicc -o prog "$SCENARIO_DIR/ranks.c"
ranks: 2
command: ./prog careless
faults:
  - rank-death: {rank: 1, when: {line: saving step 2}}
expect: {outcome: killed, then: test ! -s rank1.step}
---
name: one that is renamed into place survives
requires: [mpicc, mpiexec]
setup: mpicc -o prog "$SCENARIO_DIR/ranks.c"
ranks: 2
command: ./prog careful
faults:
  - rank-death: {rank: 1, when: {line: saving step 2}}
result: {lines: ^sum}
expect: {outcome: killed, resume: ./prog careful}
