about: Unchecked, the refusal of the dump's copy is an abort.
command: mini-pic --case langmuir -g 1024 1024 --per-cell 1 -s 0 --output dumps --unguarded
setup: mini-pic -s 0
faults:
  - host-memory: { limit: 95% }
expect:
  outcome: crash
  signal: SIGABRT
