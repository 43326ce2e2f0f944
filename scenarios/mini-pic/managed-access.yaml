about: The progress bar reads managed memory during a push, which this GPU forbids.
command: mini-pic -s 10 --managed
faults:
  - managed-access
expect:
  outcome: clear-error
  message: [no concurrent managed access, drop --managed]
