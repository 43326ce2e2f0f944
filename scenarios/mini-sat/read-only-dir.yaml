about: Compute nodes mount the home read-only, and the kernel cache is cold.
command: mini-sat pigeonhole.cnf --device $DEVICE_ORDINAL
files: [pigeonhole.cnf]
exit-ok: [10, 20]
faults:
  - read-only-dir: { path: ~/.cache }
expect:
  outcome: clear-error
  message: [read-only, .cache/mini-sat, --cache-dir]
