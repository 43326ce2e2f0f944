name: graphs/each-kernel-can-fail
matrix: { HOW: [captured, by-hand] }
setup: cc -o prog "$SCENARIO_DIR/graph.c" -I"$CUDA_HOME/include" -lcuda
command: ./prog $HOW
faults: [{ illegal-address: { kernel: fill, nth: 4 } }]
expect: { outcome: clear-error, message: ["statuses 0 0 0 0 700."] }
---
name: graphs/each-kernel-can-hang
matrix: { HOW: [captured, by-hand] }
setup: cc -o prog "$SCENARIO_DIR/graph.c" -I"$CUDA_HOME/include" -lcuda
command: ./prog $HOW
faults: [{ gpu-hang: { watchdog: 200ms, nth: 3 } }]
expect: { outcome: clear-error, message: ["statuses 0 0 0 0 702."] }
---
name: graphs/a-captured-call-is-not-yet-work
matrix: { HOW: [captured] }
setup: cc -o prog "$SCENARIO_DIR/graph.c" -I"$CUDA_HOME/include" -lcuda
command: ./prog $HOW
faults: [gpu-lost]
expect: { outcome: clear-error, message: ["statuses 0 999 999 999 999."] }
---
name: graphs/a-large-block-is-refused
matrix: { HOW: [by-hand] }
setup: cc -o prog "$SCENARIO_DIR/graph.c" -I"$CUDA_HOME/include" -lcuda
command: ./prog $HOW
faults: [{ launch-resources: { max-threads: 256 } }]
expect: { outcome: clear-error, message: ["statuses 0 701 0 701 0."] }
