about: The job wants 768 MiB for two clause arenas, and would be killed past 640 MiB.
command: mini-sat pigeonhole.cnf --arena 384
files: [pigeonhole.cnf]
exit-ok: [10, 20]
faults:
  - host-memory: { limit: 640MiB, mode: kill }
expect:
  outcome: clear-error
  message: [not enough host memory, lower --threads or --arena]
