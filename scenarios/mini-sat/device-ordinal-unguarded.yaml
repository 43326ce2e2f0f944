about: Unchecked, a GPU that does not exist is a panic.
command: mini-sat pigeonhole.cnf --device $DEVICE_ORDINAL --unguarded
files: [pigeonhole.cnf]
exit-ok: [10, 20]
faults:
  - device-ordinal
expect:
  outcome: crash
