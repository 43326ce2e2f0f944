about: The simulation fits the memory limit, and the copy that a dump needs does not.
command: mini-pic --case langmuir -g 1024 1024 --per-cell 1 -s 0 --output dumps
setup: mini-pic -s 0
faults:
  - host-memory: { limit: 95% }
expect:
  outcome: clear-error
  message: [not enough host memory, output, ask for more memory]
