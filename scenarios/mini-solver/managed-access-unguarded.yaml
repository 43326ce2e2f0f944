about: Unchecked, reading the progress counter during a launch is a bus error.
command: mini-solver --poisson 16 --managed --unguarded
faults:
  - managed-access
expect:
  outcome: crash
  signal: SIGBUS
