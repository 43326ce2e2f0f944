about: The GPU does not let the host read managed memory while a kernel runs.
command: mini-sat pigeonhole.cnf --managed
files: [pigeonhole.cnf]
exit-ok: [10, 20]
faults:
  - managed-access
expect:
  outcome: clear-error
  message: [no concurrent managed access, drop --managed]
