about: The job wants 768 MiB for two clause arenas, and allocations past 640 MiB fail.
command: mini-sat pigeonhole.cnf --arena 384
files: [pigeonhole.cnf]
exit-ok: [10, 20]
faults:
  - host-memory: { limit: 640MiB }
expect:
  outcome: clear-error
  message: [not enough host memory, lower --threads or --arena]
