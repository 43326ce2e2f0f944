name: incidents/e6-no-kernel-image/reported
about: The program had probably been built for another kind of GPU.
source: E6
command: mini-solver --poisson 6 --device $DEVICE_ORDINAL --unguarded
faults:
  - no-kernel-image
expect:
  outcome: crash
---
name: incidents/e6-no-kernel-image/guarded
about: The error points to the architecture and the cache.
source: E6
command: mini-solver --poisson 6 --device $DEVICE_ORDINAL
faults:
  - no-kernel-image
expect:
  outcome: clear-error
  message: [no kernel image, architecture]
