name: incidents/e9-missing-file/reported
about: An input was named by a relative path, which did not exist from the job's directory.
source: E9
command: mini-sat pigeonhole.cnf --unguarded
files: [{ from: ../mini-sat/pigeonhole.cnf, to: pigeonhole.cnf }]
exit-ok: [10, 20]
faults:
  - missing-file: { path: pigeonhole.cnf }
expect:
  outcome: crash
---
name: incidents/e9-missing-file/guarded
about: The error names the file, and says where a relative path starts.
source: E9
command: mini-sat pigeonhole.cnf
files: [{ from: ../mini-sat/pigeonhole.cnf, to: pigeonhole.cnf }]
exit-ok: [10, 20]
faults:
  - missing-file: { path: pigeonhole.cnf }
expect:
  outcome: clear-error
  message: [cannot open pigeonhole.cnf, relative path]
