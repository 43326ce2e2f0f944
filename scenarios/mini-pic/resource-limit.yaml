about: A dump is longer than `ulimit -f` allows.
setup: mini-pic -s 0
command: mini-pic --case langmuir -g 64 64 -s 1 --output dumps
faults:
  - resource-limit: { resource: file-size, limit: 16KiB }
expect:
  outcome: clear-error
  message: [file too large, ulimit -f]
