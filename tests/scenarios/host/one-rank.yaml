name: one rank of four finalizes, and the rest wait in a collective
requires: [mpicc, mpiexec]
setup: mpicc -o prog "$SCENARIO_DIR/ranks.c"
ranks: 4
command: ./prog finalizes
faults:
  - read-only-dir: {path: ., rank: 2}
timeout: 10s
expect: hang
---
name: it aborts the job instead
requires: [mpicc, mpiexec]
setup: mpicc -o prog "$SCENARIO_DIR/ranks.c"
ranks: 4
command: ./prog careful
faults:
  - read-only-dir: {path: ., rank: 2}
expect: {outcome: clear-error, message: rank2.step}
