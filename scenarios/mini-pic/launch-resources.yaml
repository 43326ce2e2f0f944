about: Smaller blocks change the order of the GPU's atomics, and no byte of the output.
command: mini-pic -g 70 50 --per-cell 3 -s 6 --history history.csv --output dumps --checkpoint saved
result: { lines: "^(step|result)", files: [history.csv, dumps/*, saved] }
faults:
  - launch-resources: { max-threads: 96 }
expect:
  outcome: recovered
