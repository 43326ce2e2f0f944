name: cells without a rank are lost
requires: [mpicc, mpiexec]
setup: mpicc -o prog "$SCENARIO_DIR/ranks.c"
ranks: 2
command: ./prog careless 2
faults:
  - rank-count: {ranks: 1}
result: {lines: ^sum}
expect: wrong-result
---
name: comparing the two numbers is clear
requires: [mpicc, mpiexec]
setup: mpicc -o prog "$SCENARIO_DIR/ranks.c"
ranks: 2
command: ./prog careful 2
faults:
  - rank-count: {ranks: 1}
expect: clear-error
---
name: sharing the cells out is a recovery
requires: [mpicc, mpiexec]
setup: mpicc -o prog "$SCENARIO_DIR/ranks.c"
ranks: 2
command: ./prog adapts 2
faults:
  - rank-count: {ranks: 1}
result: {lines: ^sum}
expect: recovered
