about: The job wants 768 MiB for room for every iterate, and would be killed past 640 MiB.
command: mini-solver --poisson 16 --iterates iterates.mtx --max-iterations 24576
faults:
  - host-memory: { limit: 640MiB, mode: kill }
expect:
  outcome: clear-error
  message: [not enough host memory, lower --max-iterations]
