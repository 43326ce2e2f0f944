about: Unchecked, the failure to create the kernel cache is a panic.
command: mini-pic -s 10 --device $DEVICE_ORDINAL --unguarded
faults:
  - read-only-dir
expect:
  outcome: crash
