name: incidents/b5-ranks-per-node/reported
about: >-
  Each rank's output was of a modest size, but together they passed the node's memory. Running
  fewer ranks on each node was the cure, found by trial.
tags: [mpi, virtual-only]
requires: [mpiexec, { gpu: virtual }]
ranks: 4
setup: mini-pic -s 0
command: mini-pic --case langmuir -g 1024 1024 --per-cell 1 -s 1 --output dumps --output-from 1 --aggregators 2 --unguarded
faults:
  - host-memory: { limit: 60%, mode: kill, per: node }
expect:
  outcome: killed
---
name: incidents/b5-ranks-per-node/guarded
about: The program says before the first step how many ranks a node can hold.
tags: [mpi, virtual-only]
requires: [mpiexec, { gpu: virtual }]
ranks: 4
setup: mini-pic -s 0
command: mini-pic --case langmuir -g 1024 1024 --per-cell 1 -s 1 --output dumps --output-from 1 --aggregators 2
faults:
  - host-memory: { limit: 60%, mode: kill, per: node }
expect:
  outcome: clear-error
  message: [not enough host memory, ranks per node]
  absent: ["step 0:"]
