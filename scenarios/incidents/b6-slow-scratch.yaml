name: incidents/b6-slow-scratch/reported
about: Scratch was on NFS. The output was right, took very long, and nothing said why.
command: mini-pic -s 10 --output scratch --output-from 10 --unguarded
result: { lines: "^result:", files: [scratch/data_10.h5] }
faults:
  - slow-io: { path: scratch, delay: 100ms }
expect:
  outcome: recovered
---
name: incidents/b6-slow-scratch/guarded
about: With a deadline for each file, storage that is too slow is named.
command: mini-pic -s 10 --output scratch --output-from 10 --io-timeout 3
faults:
  - slow-io: { path: scratch, delay: 2s }
expect:
  outcome: clear-error
  message: [scratch, too slow, --io-timeout]
