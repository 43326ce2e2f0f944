name: one rank of four meets the fault and aborts the job
requires: [mpicc, mpiexec]
setup: mpicc -o prog "$SCENARIO_DIR/ranks.c"
ranks: 4
command: ./prog careful
faults:
  - read-only-dir: {path: ., rank: 2}
expect: {outcome: clear-error, message: rank2.step}
