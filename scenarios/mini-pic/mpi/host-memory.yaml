name: mini-pic/mpi/host-memory/every-rank
about: Every rank has a limit that is too low for an aggregator.
tags: [mpi]
requires: [mpiexec]
ranks: 4
setup: mini-pic -s 0
command: mini-pic --case langmuir -g 1024 1024 --per-cell 1 -s 1 --output dumps --output-from 1 --aggregators 2
faults:
  - host-memory: { limit: 99% }
expect:
  outcome: clear-error
  message: [not enough host memory, --aggregators 4]
---
name: mini-pic/mpi/host-memory/one-rank
about: Only the second aggregator has too low a limit.
tags: [mpi]
requires: [mpiexec]
ranks: 4
setup: mini-pic -s 0
command: mini-pic --case langmuir -g 1024 1024 --per-cell 1 -s 1 --output dumps --output-from 1 --aggregators 2
faults:
  - host-memory: { limit: 99%, rank: 2 }
expect:
  outcome: clear-error
  message: [rank 2, not enough host memory, --aggregators 4]
