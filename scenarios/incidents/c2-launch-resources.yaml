name: incidents/c2-launch-resources/reported
about: >-
  A smaller card refused blocks of 16 warps. The solver stepped down until a launch worked, and
  went on to its bus error.
source: C2
command: mini-sat pigeonhole.cnf --managed --unguarded
files: [{ from: ../mini-sat/pigeonhole.cnf, to: pigeonhole.cnf }]
exit-ok: [10, 20]
faults:
  - launch-resources: { max-threads: 320 }
  - managed-access
expect:
  outcome: crash
  signal: SIGBUS
---
name: incidents/c2-launch-resources/guarded
about: With smaller blocks alone, the answer is the same.
source: C2
command: mini-sat pigeonhole.cnf --managed
files: [{ from: ../mini-sat/pigeonhole.cnf, to: pigeonhole.cnf }]
exit-ok: [10, 20]
result: { lines: "^[sc] " }
faults:
  - launch-resources: { max-threads: 320 }
expect:
  outcome: recovered
