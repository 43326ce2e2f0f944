about: The kernels must be compiled on a node that has no CUDA toolkit.
command: mini-pic -s 10 --device $DEVICE_ORDINAL
faults:
  - missing-nvcc
expect:
  outcome: clear-error
  message: [nvcc was not found, module load cuda]
