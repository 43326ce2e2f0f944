name: driver-mismatch/careless
setup: cc -o prog "$SCENARIO_DIR/sum.c" -I"$CUDA_HOME/include" -lcuda
command: ./prog careless
faults: [{ driver-mismatch: { version: "11.8" } }]
expect: { outcome: wrong-result }
---
name: driver-mismatch/careful
setup: cc -o prog "$SCENARIO_DIR/sum.c" -I"$CUDA_HOME/include" -lcuda
command: ./prog careful
faults: [{ driver-mismatch: { version: "11.8" } }]
expect: { outcome: clear-error }
---
name: driver-mismatch/new-enough
about: The kernel is PTX 8.0, which came with CUDA 12.0.
setup: cc -o prog "$SCENARIO_DIR/sum.c" -I"$CUDA_HOME/include" -lcuda
command: ./prog careful
faults: [{ driver-mismatch: { version: "12.0" } }]
expect: { outcome: not-triggered }
