about: Unchecked, the failure to start nvcc is a panic.
command: mini-pic -s 10 --device $DEVICE_ORDINAL --unguarded
faults:
  - missing-nvcc
expect:
  outcome: crash
