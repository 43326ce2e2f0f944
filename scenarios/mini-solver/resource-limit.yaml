about: The solution is longer than `ulimit -f` allows, and the last good one must survive.
command: mini-solver --poisson 8 --output x.mtx
setup: mini-solver --poisson 4 && echo last good solution > x.mtx
faults:
  - resource-limit: { resource: file-size, limit: 1KiB }
expect:
  outcome: clear-error
  message: [cannot write x.mtx, ulimit -f]
  then: grep -q "last good" x.mtx
