about: Unchecked, a compiler that cannot be started is a panic.
command: mini-solver --poisson 16 --device $DEVICE_ORDINAL --unguarded
faults:
  - missing-nvcc
expect:
  outcome: crash
