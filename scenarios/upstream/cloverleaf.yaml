# `cuda-cloverleaf` is UoB-HPC's CloverLeaf ba256dc, in CMake's build of its CUDA model without MPI.
name: upstream/cloverleaf/full-disk
about: It never checks its writes, so it loses its report and exits with 0.
tags: [upstream]
requires: [cuda-cloverleaf]
files: [clover.in]
command: cuda-cloverleaf
faults:
  - disk-full: { path: . }
expect:
  outcome: wrong-result
---
name: upstream/cloverleaf/no-kernel-image
about: >-
  It does not check its launches. The time step then comes out too small, and the code that reports
  that reads device memory from the host.
tags: [upstream]
requires: [cuda-cloverleaf]
files: [clover.in]
command: cuda-cloverleaf
faults: [no-kernel-image]
expect:
  outcome: crash
  signal: SIGSEGV
