name: incidents/a1-read-only-home/reported
about: >-
  A library that compiles kernels at run time keeps them in the home, which the compute nodes
  mounted read-only. The job died of an uncaught exception, and chmod changed nothing.
source: A1
command: mini-solver --poisson 6 --device $DEVICE_ORDINAL --unguarded
faults:
  - read-only-dir
expect:
  outcome: crash
---
name: incidents/a1-read-only-home/guarded
about: The error names the folder and the mount, and offers another place.
source: A1
command: mini-solver --poisson 6 --device $DEVICE_ORDINAL
faults:
  - read-only-dir
expect:
  outcome: clear-error
  message: [read-only file system, --cache-dir]
