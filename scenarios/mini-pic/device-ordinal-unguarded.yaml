about: Unchecked, the driver's refusal of the device is a panic.
command: mini-pic -s 10 --device $DEVICE_ORDINAL --unguarded
faults:
  - device-ordinal
expect:
  outcome: crash
