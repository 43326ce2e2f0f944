name: incidents/b2-first-dump/reported
about: >-
  The dump at step 0 copied every particle to the host. The allocation failed, and nothing caught
  that.
setup: mini-pic -s 0
command: mini-pic --case langmuir -g 1024 1024 --per-cell 1 -s 0 --output dumps --unguarded
faults:
  - host-memory: { limit: 95% }
expect:
  outcome: crash
  signal: SIGABRT
---
name: incidents/b2-first-dump/guarded
about: The size of the copy is compared with the limit first.
setup: mini-pic -s 0
command: mini-pic --case langmuir -g 1024 1024 --per-cell 1 -s 0 --output dumps
faults:
  - host-memory: { limit: 95% }
expect:
  outcome: clear-error
  message: [not enough host memory, output]
