about: The batch script names a GPU that this node lacks.
command: mini-pic -s 10 --device $DEVICE_ORDINAL
faults:
  - device-ordinal
expect:
  outcome: clear-error
  message: [invalid device ordinal, this process sees, --device]
