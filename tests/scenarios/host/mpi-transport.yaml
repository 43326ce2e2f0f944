name: Open MPI prints its own complaint
about: MPI_Init does not return, so no program can do better.
requires: [mpicc, mpiexec, ompi_info]
setup: mpicc -o prog "$SCENARIO_DIR/ranks.c"
ranks: 2
command: ./prog careful
faults:
  - mpi-transport
expect: {outcome: clear-error, matches: 'PML \w+ cannot be selected|No components were able to be opened'}
---
name: a program without MPI never meets it
setup: cc -o prog "$SCENARIO_DIR/steps.c"
command: ./prog careless
faults:
  - mpi-transport
expect: not-triggered
