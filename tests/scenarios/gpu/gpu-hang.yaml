name: gpu-hang/careless
setup: cc -o prog "$SCENARIO_DIR/sum.c" -I"$CUDA_HOME/include" -lcuda
command: ./prog careless
timeout: 10s
faults: [gpu-hang]
expect: { outcome: hang }
---
name: gpu-hang/careful
setup: cc -o prog "$SCENARIO_DIR/sum.c" -I"$CUDA_HOME/include" -lcuda
command: ./prog careful
env: { PATIENCE_MS: "1000" }
faults: [gpu-hang]
expect: { outcome: clear-error }
---
name: gpu-hang/unused
setup: cc -o prog "$SCENARIO_DIR/sum.c" -I"$CUDA_HOME/include" -lcuda
command: ./prog idle
faults: [gpu-hang]
expect: { outcome: not-triggered }
---
name: gpu-hang/watchdog
setup: cc -o prog "$SCENARIO_DIR/sum.c" -I"$CUDA_HOME/include" -lcuda
command: ./prog careful
faults: [{ gpu-hang: { watchdog: 200ms } }]
expect: { outcome: clear-error, message: ["(702)"] }
---
name: gpu-hang/other-streams-go-on
setup: cc -o prog "$SCENARIO_DIR/semantics.c" -I"$CUDA_HOME/include" -lcuda
command: ./prog hang
faults: [{ gpu-hang: { watchdog: 2s, times: 1 } }]
expect: { outcome: clear-error, message: ["statuses 0 0 0 702 702."] }
