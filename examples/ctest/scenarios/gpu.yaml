name: the job has no such GPU
command: solver $DEVICE_ORDINAL
faults: [device-ordinal]
expect: clear-error
---
name: another job has filled the GPU
command: solver
faults:
  - device-memory: { free: 0 }
expect: clear-error
---
name: a real card reports an ECC error
requires: { gpu: real }
command: solver
faults: [ecc-error]
expect: clear-error
