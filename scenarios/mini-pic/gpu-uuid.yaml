about: The scheduler names the GPU by its UUID.
command: mini-pic -s 10
faults:
  - gpu-uuid
expect:
  outcome: recovered
