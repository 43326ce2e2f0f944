about: Compute nodes mount the home read-only, and the kernel cache is cold.
command: mini-solver --poisson 16 --device $DEVICE_ORDINAL
faults:
  - read-only-dir: { path: ~/.cache }
expect:
  outcome: clear-error
  message: [read-only, .cache/mini-solver, --cache-dir]
