name: incidents/e3-rank-count/reported
about: >-
  mpiexec started fewer ranks than the domain decomposition needs, and the program died of an
  uncaught error.
tags: [mpi]
requires: [mpiexec]
ranks: 4
command: mini-pic -d 2 2 -s 10 --device $DEVICE_ORDINAL --output ~/dumps --output-from 5 --aggregators 2 --unguarded
faults:
  - rank-count: { ranks: 2 }
expect:
  outcome: crash
---
name: incidents/e3-rank-count/guarded
about: The error gives both numbers, and the two ways to make them agree.
tags: [mpi]
requires: [mpiexec]
ranks: 4
command: mini-pic -d 2 2 -s 10 --device $DEVICE_ORDINAL --output ~/dumps --output-from 5 --aggregators 2
faults:
  - rank-count: { ranks: 2 }
expect:
  outcome: clear-error
  message: [-d 2 2 needs 4, the job has 2, mpiexec -n 4]
