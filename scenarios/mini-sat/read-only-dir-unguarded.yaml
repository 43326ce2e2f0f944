about: Unchecked, a cache that cannot be written is a panic.
command: mini-sat pigeonhole.cnf --device $DEVICE_ORDINAL --unguarded
files: [pigeonhole.cnf]
exit-ok: [10, 20]
faults:
  - read-only-dir: { path: ~/.cache }
expect:
  outcome: crash
