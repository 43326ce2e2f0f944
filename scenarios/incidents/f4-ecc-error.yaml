name: incidents/f4-ecc-error/reported
about: The GPU's memory has an error that ECC cannot correct.
source: F4
command: mini-solver --poisson 6 --device $DEVICE_ORDINAL --unguarded
faults:
  - ecc-error
expect:
  outcome: crash
---
name: incidents/f4-ecc-error/guarded
about: The error blames the hardware, and says to leave the node.
source: F4
command: mini-solver --poisson 6 --device $DEVICE_ORDINAL
faults:
  - ecc-error
expect:
  outcome: clear-error
  message: [uncorrectable ECC error, another node]
