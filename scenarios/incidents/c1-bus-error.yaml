name: incidents/c1-bus-error/reported
about: >-
  On a Tesla K40, a SAT solver read a debug value from managed memory while an unrelated kernel
  was running. All that the user saw was a bus error.
source: C1
command: mini-sat pigeonhole.cnf --managed --unguarded
files: [{ from: ../mini-sat/pigeonhole.cnf, to: pigeonhole.cnf }]
exit-ok: [10, 20]
faults:
  - managed-access
expect:
  outcome: crash
  signal: SIGBUS
---
name: incidents/c1-bus-error/guarded
about: The program asks the device first, and says what it lacks.
source: C1
command: mini-sat pigeonhole.cnf --managed
files: [{ from: ../mini-sat/pigeonhole.cnf, to: pigeonhole.cnf }]
exit-ok: [10, 20]
faults:
  - managed-access
expect:
  outcome: clear-error
  message: [no concurrent managed access]
