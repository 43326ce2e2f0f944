about: Unchecked, a cache that cannot be written is a panic.
command: mini-solver --poisson 16 --device $DEVICE_ORDINAL --unguarded
faults:
  - read-only-dir: { path: ~/.cache }
expect:
  outcome: crash
