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
