name: no-gpu/careless
setup: cc -o prog "$SCENARIO_DIR/sum.c" -I"$CUDA_HOME/include" -lcuda
command: ./prog careless
faults: [no-gpu]
expect: { outcome: wrong-result }
---
name: no-gpu/careful
setup: cc -o prog "$SCENARIO_DIR/sum.c" -I"$CUDA_HOME/include" -lcuda
command: ./prog careful
faults: [no-gpu]
expect: { outcome: clear-error }
---
name: no-gpu/unused
setup: cc -o prog "$SCENARIO_DIR/sum.c" -I"$CUDA_HOME/include" -lcuda
command: ./prog host
faults: [no-gpu]
expect: { outcome: not-triggered }
---
name: no-gpu/no-driver
about: The loader stops the program, and names the library.
setup: cc -o prog "$SCENARIO_DIR/sum.c" -I"$CUDA_HOME/include" -lcuda
command: ./prog careful
faults: [{ no-gpu: { driver: absent } }]
expect: { outcome: clear-error, message: [libcuda.so.1] }
