about: Unchecked, a refused allocation is an abort.
command: mini-solver --poisson 16 --iterates iterates.mtx --max-iterations 24576 --unguarded
faults:
  - host-memory: { limit: 640MiB }
expect:
  outcome: crash
  signal: SIGABRT
