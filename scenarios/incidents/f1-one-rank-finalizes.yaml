name: incidents/f1-one-rank-finalizes/reported
about: >-
  One rank fails and calls MPI_Finalize on its way out. The others wait for it in a collective
  until the time limit.
tags: [mpi]
requires: [mpiexec]
ranks: 4
setup: mini-pic -s 0
command: mini-pic -d 2 2 -s 10 --device $DEVICE_ORDINAL --output ~/dumps --output-from 5 --aggregators 2 --unguarded
timeout: 10s
faults:
  - device-ordinal: { rank: 2 }
expect:
  outcome: hang
---
name: incidents/f1-one-rank-finalizes/guarded
about: The rank that fails answers the others' next roll call, and all end together.
tags: [mpi]
requires: [mpiexec]
ranks: 4
command: mini-pic -d 2 2 -s 10 --device $DEVICE_ORDINAL --output ~/dumps --output-from 5 --aggregators 2
faults:
  - device-ordinal: { rank: 2 }
expect:
  outcome: clear-error
  message: [rank 2, invalid device ordinal]
