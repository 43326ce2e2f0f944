name: incidents/b7-node-failure/reported
about: A node failed in mid-run, and the job's work so far was lost with it.
tags: [mpi]
requires: [mpiexec]
ranks: 4
command: mini-pic -d 2 2 -s 10 --device $DEVICE_ORDINAL --output ~/dumps --output-from 5 --aggregators 2
faults:
  - rank-death: { rank: 2, when: { line: "^step 0:" } }
expect:
  outcome: killed
---
name: incidents/b7-node-failure/guarded
about: The job still dies, but a restart from its checkpoint reaches the same result.
tags: [mpi]
requires: [mpiexec]
ranks: 4
command: mini-pic -d 2 2 -s 30 --checkpoint saved/state --checkpoint-every 10
result: { lines: "^result:" }
faults:
  - rank-death: { rank: 2, when: { line: "^saved step 10 " } }
expect:
  outcome: killed
  resume: mini-pic -d 2 2 -s 30 --checkpoint saved/state --checkpoint-every 10 --restart
