about: The GPU does not let the host read managed memory while a kernel runs.
command: mini-solver --poisson 16 --managed
faults:
  - managed-access
expect:
  outcome: clear-error
  message: [no concurrent managed access, drop --managed]
