about: Unchecked, a GPU that does not exist is a panic.
command: mini-solver --poisson 16 --device $DEVICE_ORDINAL --unguarded
faults:
  - device-ordinal
expect:
  outcome: crash
