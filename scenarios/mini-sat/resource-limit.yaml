about: The job may have four threads, and the search wants eight.
command: mini-sat pigeonhole.cnf --threads 8
setup: mini-sat pigeonhole.cnf || test $? = 20
files: [pigeonhole.cnf]
exit-ok: [10, 20]
faults:
  - resource-limit: { resource: processes, limit: 4 }
expect:
  outcome: clear-error
  message: [cannot start a thread, ulimit -u]
