about: Compute nodes mount the home directory read-only.
command: solver
faults:
  - read-only-dir: { path: ~ }
expect:
  outcome: clear-error
  message: [read-only, .cache/solver]
