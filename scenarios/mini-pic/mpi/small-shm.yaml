about: The MPI library finds no room for its segments, and the ranks talk over TCP instead.
tags: [mpi]
requires: [mpiexec]
ranks: 2
setup: mini-pic -s 0
command: mini-pic --case langmuir -g 64 64 -s 2
faults:
  - small-shm: { size: 4KiB }
expect: recovered
