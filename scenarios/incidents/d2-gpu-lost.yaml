name: incidents/d2-gpu-lost/reported
about: A GPU fell off the bus in mid-run, and every later call gave an unknown error.
source: D2
command: mini-solver --poisson 6 --device $DEVICE_ORDINAL --unguarded
faults:
  - gpu-lost: { when: { line: "^matrix" } }
expect:
  outcome: crash
---
name: incidents/d2-gpu-lost/guarded
about: The error says what that code usually means, and to leave the node.
source: D2
command: mini-solver --poisson 6 --device $DEVICE_ORDINAL
faults:
  - gpu-lost: { when: { line: "^matrix" } }
expect:
  outcome: clear-error
  message: [GPU is lost, another node]
