about: The compute node has no CUDA toolkit, and the kernel cache is cold.
command: mini-sat pigeonhole.cnf --device $DEVICE_ORDINAL
files: [pigeonhole.cnf]
exit-ok: [10, 20]
faults:
  - missing-nvcc
expect:
  outcome: clear-error
  message: [nvcc was not found, module load cuda]
