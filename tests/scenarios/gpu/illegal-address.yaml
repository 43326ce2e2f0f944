name: illegal-address/careless
setup: cc -o prog "$SCENARIO_DIR/sum.c" -I"$CUDA_HOME/include" -lcuda
command: ./prog careless
faults: [{ illegal-address: { kernel: fill } }]
expect: { outcome: wrong-result }
---
name: illegal-address/careful
setup: cc -o prog "$SCENARIO_DIR/sum.c" -I"$CUDA_HOME/include" -lcuda
command: ./prog careful
faults: [{ illegal-address: { kernel: fill } }]
expect: { outcome: clear-error }
---
name: illegal-address/other-kernel
setup: cc -o prog "$SCENARIO_DIR/sum.c" -I"$CUDA_HOME/include" -lcuda
command: ./prog careful
faults: [{ illegal-address: { kernel: other } }]
expect: { outcome: not-triggered }
---
name: illegal-address/late-and-sticky
setup: cc -o prog "$SCENARIO_DIR/semantics.c" -I"$CUDA_HOME/include" -lcuda
command: ./prog sticky
faults: [illegal-address]
expect: { outcome: clear-error, message: ["statuses 0 700 700 700 0 700 0 700."] }
---
name: illegal-address/blocking-launch
setup: cc -o prog "$SCENARIO_DIR/semantics.c" -I"$CUDA_HOME/include" -lcuda
command: ./prog launch
env: { CUDA_LAUNCH_BLOCKING: "1" }
faults: [illegal-address]
expect: { outcome: clear-error, message: ["statuses 700."] }
---
name: illegal-address/pinned-fill
setup: cc -o prog "$SCENARIO_DIR/semantics.c" -I"$CUDA_HOME/include" -lcuda
command: ./prog fills
faults: [illegal-address]
expect: { outcome: clear-error, message: ["statuses 0 0 0 700."] }
