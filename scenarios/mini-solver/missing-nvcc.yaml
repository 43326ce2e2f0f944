about: The compute node has no CUDA toolkit, and the kernel cache is cold.
command: mini-solver --poisson 16 --device $DEVICE_ORDINAL
faults:
  - missing-nvcc
expect:
  outcome: clear-error
  message: [nvcc was not found, module load cuda]
