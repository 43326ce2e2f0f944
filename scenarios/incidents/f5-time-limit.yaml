name: incidents/f5-time-limit/reported
about: The time limit arrives before the first checkpoint, and the job has saved nothing.
command: mini-pic -s 30 --checkpoint saved/state --checkpoint-every 10 --unguarded
result: { lines: "^result:" }
faults:
  - wall-time: { when: { line: "^step 0:" }, grace: 30s }
expect:
  outcome: killed
  then: test ! -e saved/state
---
name: incidents/f5-time-limit/guarded
about: SIGTERM makes the program save the step that it has reached.
command: mini-pic -s 30 --checkpoint saved/state --checkpoint-every 10
result: { lines: "^result:" }
faults:
  - wall-time: { when: { line: "^step 0:" }, grace: 30s }
expect:
  outcome: clear-error
  message: [time limit, --restart]
  resume: mini-pic -s 30 --checkpoint saved/state --checkpoint-every 10 --restart
