name: cuda-error/careless
setup: cc -o prog "$SCENARIO_DIR/sum.c" -I"$CUDA_HOME/include" -lcuda
command: ./prog careless
faults: [{ cuda-error: { call: cuMemcpyDtoH, code: 1 } }]
expect: { outcome: wrong-result }
---
name: cuda-error/careful
setup: cc -o prog "$SCENARIO_DIR/sum.c" -I"$CUDA_HOME/include" -lcuda
command: ./prog careful
faults: [{ cuda-error: { call: cuMemcpyDtoH, code: 1 } }]
expect: { outcome: clear-error }
---
name: cuda-error/unused
setup: cc -o prog "$SCENARIO_DIR/sum.c" -I"$CUDA_HOME/include" -lcuda
command: ./prog idle
faults: [{ cuda-error: { call: cuMemcpyDtoH, code: 1 } }]
expect: { outcome: not-triggered }
---
name: cuda-error/nth
setup: cc -o prog "$SCENARIO_DIR/sum.c" -I"$CUDA_HOME/include" -lcuda
command: ./prog careful
faults: [{ cuda-error: { call: cuLaunchKernel, code: 719, nth: 3 } }]
expect: { outcome: clear-error, message: ["(719)"] }
---
name: cuda-error/nth-never-reached
setup: cc -o prog "$SCENARIO_DIR/sum.c" -I"$CUDA_HOME/include" -lcuda
command: ./prog careful
faults: [{ cuda-error: { call: cuLaunchKernel, code: 719, nth: 4 } }]
expect: { outcome: not-triggered }
