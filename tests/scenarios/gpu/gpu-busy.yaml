name: gpu-busy/careless
setup: cc -o prog "$SCENARIO_DIR/sum.c" -I"$CUDA_HOME/include" -lcuda
command: ./prog careless
faults: [gpu-busy]
expect: { outcome: wrong-result }
---
name: gpu-busy/careful
setup: cc -o prog "$SCENARIO_DIR/sum.c" -I"$CUDA_HOME/include" -lcuda
command: ./prog careful
faults: [gpu-busy]
expect: { outcome: clear-error }
---
name: gpu-busy/unused
setup: cc -o prog "$SCENARIO_DIR/sum.c" -I"$CUDA_HOME/include" -lcuda
command: ./prog host
faults: [gpu-busy]
expect: { outcome: not-triggered }
