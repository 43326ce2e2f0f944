name: incidents/f2-old-driver/reported
about: The node's driver is older than the toolkit, and refuses the newer PTX.
source: F2
command: mini-solver --poisson 6 --device $DEVICE_ORDINAL --unguarded
faults:
  - driver-mismatch: { version: "12.2" }
expect:
  outcome: crash
---
name: incidents/f2-old-driver/guarded
about: The error says which of the two is too old.
source: F2
command: mini-solver --poisson 6 --device $DEVICE_ORDINAL
faults:
  - driver-mismatch: { version: "12.2" }
expect:
  outcome: clear-error
  message: [driver is too old, older CUDA toolkit]
