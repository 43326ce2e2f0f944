name: mini-pic/mpi/managed-access/every-rank
about: No GPU lets the host read managed memory during a kernel.
tags: [mpi]
requires: [mpiexec]
ranks: 4
command: mini-pic -d 2 2 -s 10 --managed
faults:
  - managed-access
expect:
  outcome: clear-error
  message: [no concurrent managed access]
---
name: mini-pic/mpi/managed-access/one-rank
about: One rank has an older GPU than the others.
tags: [mpi]
requires: [mpiexec]
ranks: 4
command: mini-pic -d 2 2 -s 10 --managed
faults:
  - managed-access: { rank: 3 }
expect:
  outcome: clear-error
  message: [rank 3, no concurrent managed access]
