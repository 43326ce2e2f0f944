name: incidents/a2-missing-nvcc/reported
about: >-
  Compiling kernels at run time failed on the compute nodes, with an uncaught exception. A missing
  nvcc was the first suspect.
source: A2
command: mini-solver --poisson 6 --device $DEVICE_ORDINAL --unguarded
faults:
  - missing-nvcc
expect:
  outcome: crash
---
name: incidents/a2-missing-nvcc/guarded
about: The error says that nvcc is not on PATH.
source: A2
command: mini-solver --poisson 6 --device $DEVICE_ORDINAL
faults:
  - missing-nvcc
expect:
  outcome: clear-error
  message: [nvcc was not found on PATH]
