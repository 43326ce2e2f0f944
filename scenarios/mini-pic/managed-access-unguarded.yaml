about: Unchecked, the progress bar's read during a push is a bus error.
command: mini-pic -s 10 --managed --unguarded
faults:
  - managed-access
expect:
  outcome: crash
  signal: SIGBUS
