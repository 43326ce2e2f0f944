about: Unchecked, the job goes over its limit and is killed without a word.
command: mini-sat pigeonhole.cnf --arena 384 --unguarded
files: [pigeonhole.cnf]
exit-ok: [10, 20]
faults:
  - host-memory: { limit: 640MiB, mode: kill }
expect:
  outcome: killed
