name: no-kernel-image/careless
setup: cc -o prog "$SCENARIO_DIR/sum.c" -I"$CUDA_HOME/include" -lcuda
command: ./prog careless
faults: [no-kernel-image]
expect: { outcome: wrong-result }
---
name: no-kernel-image/careful
setup: cc -o prog "$SCENARIO_DIR/sum.c" -I"$CUDA_HOME/include" -lcuda
command: ./prog careful
faults: [no-kernel-image]
expect: { outcome: clear-error }
---
name: no-kernel-image/unused
setup: cc -o prog "$SCENARIO_DIR/sum.c" -I"$CUDA_HOME/include" -lcuda
command: ./prog idle
faults: [no-kernel-image]
expect: { outcome: not-triggered }
