name: ecc-error/careless
setup: cc -o prog "$SCENARIO_DIR/sum.c" -I"$CUDA_HOME/include" -lcuda
command: ./prog careless
faults: [ecc-error]
expect: { outcome: wrong-result }
---
name: ecc-error/careful
setup: cc -o prog "$SCENARIO_DIR/sum.c" -I"$CUDA_HOME/include" -lcuda
command: ./prog careful
faults: [ecc-error]
expect: { outcome: clear-error }
---
name: ecc-error/unused
setup: cc -o prog "$SCENARIO_DIR/sum.c" -I"$CUDA_HOME/include" -lcuda
command: ./prog idle
faults: [ecc-error]
expect: { outcome: not-triggered }
