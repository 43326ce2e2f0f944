name: incidents/d5-stuck-mount/reported
about: A mount stopped answering, and jobs that wrote to it sat there until their time was up.
setup: mini-pic -s 0
command: mini-pic -s 10 --output scratch --output-from 10 --unguarded
timeout: 6s
faults:
  - slow-io: { path: scratch, delay: forever }
expect:
  outcome: hang
---
name: incidents/d5-stuck-mount/guarded
about: Files are written by a thread that the program can give up on.
command: mini-pic -s 10 --output scratch --output-from 10 --io-timeout 3
faults:
  - slow-io: { path: scratch, delay: forever }
expect:
  outcome: clear-error
  message: [scratch, stuck, --io-timeout]
