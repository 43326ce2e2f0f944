name: device-memory/careless
setup: cc -o prog "$SCENARIO_DIR/sum.c" -I"$CUDA_HOME/include" -lcuda
command: ./prog careless
faults: [{ device-memory: { free: 4MiB } }]
expect: { outcome: wrong-result }
---
name: device-memory/careful
setup: cc -o prog "$SCENARIO_DIR/sum.c" -I"$CUDA_HOME/include" -lcuda
command: ./prog careful
faults: [{ device-memory: { free: 4MiB } }]
expect: { outcome: clear-error }
---
name: device-memory/unused
setup: cc -o prog "$SCENARIO_DIR/sum.c" -I"$CUDA_HOME/include" -lcuda
command: ./prog idle
faults: [{ device-memory: { free: 4MiB } }]
expect: { outcome: not-triggered }
---
name: device-memory/adapts
setup: cc -o prog "$SCENARIO_DIR/sum.c" -I"$CUDA_HOME/include" -lcuda
command: ./prog frugal
faults: [{ device-memory: { free: 4MiB } }]
expect: { outcome: recovered }
---
name: device-memory/every-route
setup: cc -o prog "$SCENARIO_DIR/semantics.c" -I"$CUDA_HOME/include" -lcuda
command: ./prog memory
faults: [{ device-memory: { free: 8MiB } }]
expect: { outcome: clear-error, message: ["statuses 0 2 2 2 0 0 6."] }
---
name: device-memory/managed-oversubscribes
setup: cc -o prog "$SCENARIO_DIR/semantics.c" -I"$CUDA_HOME/include" -lcuda
command: ./prog managed
faults: [{ device-memory: { free: 8MiB } }]
expect: { outcome: clear-error, message: ["statuses 2 0 0."] }
---
name: device-memory/managed-without-concurrent-access
setup: cc -o prog "$SCENARIO_DIR/semantics.c" -I"$CUDA_HOME/include" -lcuda
command: ./prog managed
faults: [{ device-memory: { free: 8MiB } }, managed-access]
expect: { outcome: clear-error, message: ["statuses 2 2 0."] }
