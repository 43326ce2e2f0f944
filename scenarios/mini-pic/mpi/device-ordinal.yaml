name: mini-pic/mpi/device-ordinal/every-rank
about: Every rank asks for a GPU that is not there.
tags: [mpi]
requires: [mpiexec]
ranks: 4
command: mini-pic -d 2 2 -s 10 --device $DEVICE_ORDINAL --output ~/dumps --output-from 5 --aggregators 2
faults:
  - device-ordinal
expect:
  outcome: clear-error
  message: [invalid device ordinal]
---
name: mini-pic/mpi/device-ordinal/one-rank
about: One rank asks for a GPU that is not there.
tags: [mpi]
requires: [mpiexec]
ranks: 4
command: mini-pic -d 2 2 -s 10 --device $DEVICE_ORDINAL --output ~/dumps --output-from 5 --aggregators 2
faults:
  - device-ordinal: { rank: 2 }
expect:
  outcome: clear-error
  message: [rank 2, invalid device ordinal]
