about: Unchecked, the job goes over its limit and is killed without a word.
command: mini-solver --poisson 16 --iterates iterates.mtx --max-iterations 24576 --unguarded
faults:
  - host-memory: { limit: 640MiB, mode: kill }
expect:
  outcome: killed
