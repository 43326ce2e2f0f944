about: The job asks for a GPU that the node does not have.
command: mini-sat pigeonhole.cnf --device $DEVICE_ORDINAL
files: [pigeonhole.cnf]
exit-ok: [10, 20]
faults:
  - device-ordinal
expect:
  outcome: clear-error
  message: [invalid device ordinal, this process sees, --device]
