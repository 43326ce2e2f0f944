about: The job asks for a GPU that the node does not have.
command: mini-solver --poisson 16 --device $DEVICE_ORDINAL
faults:
  - device-ordinal
expect:
  outcome: clear-error
  message: [invalid device ordinal, this process sees, --device]
