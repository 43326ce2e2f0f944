name: mini-pic/mpi/missing-nvcc/every-rank
about: No node has the CUDA toolkit.
tags: [mpi]
requires: [mpiexec]
ranks: 4
command: mini-pic -d 2 2 -s 10 --device $DEVICE_ORDINAL --output ~/dumps --output-from 5 --aggregators 2
faults:
  - missing-nvcc
expect:
  outcome: clear-error
  message: [nvcc was not found]
---
name: mini-pic/mpi/missing-nvcc/one-rank
about: The rank that fills the kernel cache has no toolkit, while the others wait for it.
tags: [mpi]
requires: [mpiexec]
ranks: 4
command: mini-pic -d 2 2 -s 10 --device $DEVICE_ORDINAL --output ~/dumps --output-from 5 --aggregators 2
faults:
  - missing-nvcc: { rank: 0 }
expect:
  outcome: clear-error
  message: [rank 0, nvcc was not found]
