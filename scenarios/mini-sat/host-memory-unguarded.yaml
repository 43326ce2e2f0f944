about: Unchecked, a refused allocation is an abort.
command: mini-sat pigeonhole.cnf --arena 384 --unguarded
files: [pigeonhole.cnf]
exit-ok: [10, 20]
faults:
  - host-memory: { limit: 640MiB }
expect:
  outcome: crash
  signal: SIGABRT
