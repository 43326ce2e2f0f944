name: incidents/b3-exit-137/reported
about: The job went over its memory limit during output, and left only the exit code 137.
setup: mini-pic -s 0
command: mini-pic --case langmuir -g 1024 1024 --per-cell 1 -s 0 --output dumps --unguarded
faults:
  - host-memory: { limit: 95%, mode: kill }
expect:
  outcome: killed
---
name: incidents/b3-exit-137/guarded
about: No allocation fails under such a limit, so the program asks for it beforehand.
setup: mini-pic -s 0
command: mini-pic --case langmuir -g 1024 1024 --per-cell 1 -s 0 --output dumps
faults:
  - host-memory: { limit: 95%, mode: kill }
expect:
  outcome: clear-error
  message: [not enough host memory, output]
