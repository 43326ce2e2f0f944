about: The scheduler names the GPU by its UUID.
command: mini-solver --poisson 16
faults:
  - gpu-uuid
expect:
  outcome: recovered
