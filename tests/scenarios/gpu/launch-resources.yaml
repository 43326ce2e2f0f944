name: launch-resources/careless
setup: cc -o prog "$SCENARIO_DIR/sum.c" -I"$CUDA_HOME/include" -lcuda
command: ./prog careless
faults: [{ launch-resources: { max-threads: 128 } }]
expect: { outcome: wrong-result }
---
name: launch-resources/careful
setup: cc -o prog "$SCENARIO_DIR/sum.c" -I"$CUDA_HOME/include" -lcuda
command: ./prog careful
faults: [{ launch-resources: { max-threads: 128 } }]
expect: { outcome: recovered }
---
name: launch-resources/adapts
setup: cc -o prog "$SCENARIO_DIR/sum.c" -I"$CUDA_HOME/include" -lcuda
command: ./prog frugal
faults: [{ launch-resources: { max-threads: 128 } }]
expect: { outcome: recovered }
---
name: launch-resources/small-blocks
setup: cc -o prog "$SCENARIO_DIR/sum.c" -I"$CUDA_HOME/include" -lcuda
command: ./prog careful
faults: [{ launch-resources: { max-threads: 512 } }]
expect: { outcome: not-triggered }
---
name: launch-resources/shape-set-earlier
setup: cc -w -o prog "$SCENARIO_DIR/staged.c" -I"$CUDA_HOME/include" -lcuda
command: ./prog
faults: [{ launch-resources: { max-threads: 128 } }]
expect: { outcome: clear-error, message: cuLaunchGrid }
