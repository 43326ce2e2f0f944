about: Unchecked, a compiler that cannot be started is a panic.
command: mini-sat pigeonhole.cnf --device $DEVICE_ORDINAL --unguarded
files: [pigeonhole.cnf]
exit-ok: [10, 20]
faults:
  - missing-nvcc
expect:
  outcome: crash
