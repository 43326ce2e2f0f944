name: incidents/d3-oom-killer/reported
about: The kernel ended jobs that went over their memory. They had no chance to say anything.
source: D3
command: mini-solver --poisson 16 --iterates iterates.mtx --max-iterations 24576 --unguarded
faults:
  - host-memory: { limit: 640MiB, mode: kill, per: node }
expect:
  outcome: killed
---
name: incidents/d3-oom-killer/guarded
about: The program reads its limit before it allocates.
source: D3
command: mini-solver --poisson 16 --iterates iterates.mtx --max-iterations 24576
faults:
  - host-memory: { limit: 640MiB, mode: kill, per: node }
expect:
  outcome: clear-error
  message: [not enough host memory]
