about: The scheduler names the GPU by its UUID.
command: mini-sat pigeonhole.cnf
files: [pigeonhole.cnf]
exit-ok: [10, 20]
faults:
  - gpu-uuid
expect:
  outcome: recovered
