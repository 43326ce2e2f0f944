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
---
name: gpu-hang/blocking-launch
setup: cc -o prog "$SCENARIO_DIR/semantics.c" -I"$CUDA_HOME/include" -lcuda
command: ./prog launch
env: { CUDA_LAUNCH_BLOCKING: "1" }
faults: [{ gpu-hang: { watchdog: 100ms } }]
expect: { outcome: clear-error, message: ["statuses 702."] }
---
name: gpu-hang/waiting-thread-is-cancelled
setup: nvcc -o prog "$SCENARIO_DIR/cancel.cu"
requires: [nvcc, { gpu: virtual }]
command: ./prog
faults: [gpu-hang]
expect: { outcome: clear-error, message: ["its thread has cleaned up"] }
---
name: gpu-hang/cancelled-beside-another-fault
about: This fault reads files inside the program's calls, where the thread must not be cancelled.
setup: nvcc -o prog "$SCENARIO_DIR/cancel.cu"
requires: [nvcc, { gpu: virtual }]
command: ./prog
faults: [gpu-hang, managed-access]
expect: { outcome: clear-error, message: ["its thread has cleaned up"] }
