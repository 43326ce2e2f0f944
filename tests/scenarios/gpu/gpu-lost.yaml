name: gpu-lost/careless
setup: cc -o prog "$SCENARIO_DIR/sum.c" -I"$CUDA_HOME/include" -lcuda
command: ./prog careless
faults: [gpu-lost]
expect: { outcome: wrong-result }
---
name: gpu-lost/careful
setup: cc -o prog "$SCENARIO_DIR/sum.c" -I"$CUDA_HOME/include" -lcuda
command: ./prog careful
faults: [gpu-lost]
expect: { outcome: clear-error }
---
name: gpu-lost/unused
setup: cc -o prog "$SCENARIO_DIR/sum.c" -I"$CUDA_HOME/include" -lcuda
command: ./prog idle
faults: [gpu-lost]
expect: { outcome: not-triggered }
---
name: gpu-lost/outlasts-a-reset
setup: cc -o prog "$SCENARIO_DIR/semantics.c" -I"$CUDA_HOME/include" -lcuda
command: ./prog sticky
faults: [{ gpu-lost: { times: 1 } }]
expect: { outcome: clear-error, message: ["statuses 999 999 999 999 0 999 0 999."] }
