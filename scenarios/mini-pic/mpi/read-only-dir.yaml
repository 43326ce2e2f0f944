name: mini-pic/mpi/read-only-dir/every-rank
about: All nodes mount the home read-only, and the kernel cache is cold.
tags: [mpi]
requires: [mpiexec]
ranks: 4
command: mini-pic -d 2 2 -s 10 --device $DEVICE_ORDINAL --output ~/dumps --output-from 5 --aggregators 2
faults:
  - read-only-dir
expect:
  outcome: clear-error
  message: [read-only file system, .cache/mini-pic]
---
name: mini-pic/mpi/read-only-dir/one-rank
about: The second aggregator alone cannot write, which shows at the first dump.
tags: [mpi]
requires: [mpiexec]
ranks: 4
command: mini-pic -d 2 2 -s 10 --device $DEVICE_ORDINAL --output ~/dumps --output-from 5 --aggregators 2
faults:
  - read-only-dir: { rank: 2 }
expect:
  outcome: clear-error
  message: [rank 2, read-only file system, data_5.h5]
