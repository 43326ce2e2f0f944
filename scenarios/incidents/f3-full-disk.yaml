name: incidents/f3-full-disk/reported
about: >-
  The disk is full when a checkpoint overwrites the one before it, so both are lost. Other jobs
  take the blocks that the old one frees, which `disk-full` alone would give back.
command: mini-pic -s 30 --checkpoint saved/state --checkpoint-every 10 --unguarded
result: { lines: "^result:" }
faults:
  - syscall-error: { call: write, errno: ENOSPC, path: saved, when: { line: "^saved step 10 " } }
expect:
  outcome: crash
  then: mini-pic -s 30 --checkpoint saved/state --checkpoint-every 10 --restart 2>&1 | grep damaged
---
name: incidents/f3-full-disk/guarded
about: A checkpoint replaces the last one only when it is whole, so the run can be resumed.
command: mini-pic -s 30 --checkpoint saved/state --checkpoint-every 10
result: { lines: "^result:" }
faults:
  - disk-full: { path: saved, free: 100KiB, when: { line: "^saved step 10 " } }
expect:
  outcome: clear-error
  message: [saved/state, no space left]
  resume: mini-pic -s 30 --checkpoint saved/state --checkpoint-every 10 --restart
