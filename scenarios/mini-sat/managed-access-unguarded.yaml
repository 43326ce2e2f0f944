about: Unchecked, reading the progress counter during a launch is a bus error.
command: mini-sat pigeonhole.cnf --managed --unguarded
files: [pigeonhole.cnf]
exit-ok: [10, 20]
faults:
  - managed-access
expect:
  outcome: crash
  signal: SIGBUS
