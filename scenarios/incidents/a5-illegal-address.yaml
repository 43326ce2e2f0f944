name: incidents/a5-illegal-address/reported
about: >-
  Large runs failed with a bare error 700, probably from an access out of bounds. It surfaced in a
  later call that had done nothing wrong.
source: A5
command: mini-solver --poisson 6 --device $DEVICE_ORDINAL --unguarded
faults:
  - illegal-address: { kernel: multiply }
expect:
  outcome: crash
---
name: incidents/a5-illegal-address/guarded
about: The error puts the number into words, and blames a kernel.
source: A5
command: mini-solver --poisson 6 --device $DEVICE_ORDINAL
faults:
  - illegal-address: { kernel: multiply }
expect:
  outcome: clear-error
  message: [illegal memory access, compute-sanitizer]
