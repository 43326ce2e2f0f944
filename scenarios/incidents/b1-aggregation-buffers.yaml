name: incidents/b1-aggregation-buffers/reported
about: >-
  A plasma simulation had run for 45 minutes when it came to a dump. The ranks that gather the
  output needed room for other ranks' data as well as their own, did not get it, and died.
tags: [mpi]
requires: [mpiexec]
ranks: 4
setup: mini-pic -s 0
command: mini-pic --case langmuir -g 1024 1024 --per-cell 1 -s 1 --output dumps --output-from 1 --aggregators 2 --unguarded
faults:
  - host-memory: { limit: 96%, rank: [0, 2] }
expect:
  outcome: crash
  signal: SIGABRT
---
name: incidents/b1-aggregation-buffers/guarded
about: The need is worked out before the first step, while nothing is lost by stopping.
tags: [mpi]
requires: [mpiexec]
ranks: 4
setup: mini-pic -s 0
command: mini-pic --case langmuir -g 1024 1024 --per-cell 1 -s 1 --output dumps --output-from 1 --aggregators 2
faults:
  - host-memory: { limit: 96%, rank: [0, 2] }
expect:
  outcome: clear-error
  message: [not enough host memory, output]
  absent: ["step 0:"]
