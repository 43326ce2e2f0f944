name: mini-pic/mpi/rank-stall/one-rank
about: One rank stops in the time loop, and its neighbour says which.
tags: [mpi]
requires: [mpiexec]
ranks: 4
command: mini-pic -d 2 2 -s 10 --rank-timeout 4
faults:
  - rank-stall: { rank: 2, when: { line: "^step 0:" } }
expect:
  outcome: clear-error
  message: [rank 2 has stopped answering]
