name: device-ordinal/careless
setup: cc -o prog "$SCENARIO_DIR/sum.c" -I"$CUDA_HOME/include" -lcuda
command: ./prog careless $DEVICE_ORDINAL
faults: [device-ordinal]
expect: { outcome: wrong-result }
---
name: device-ordinal/careful
setup: cc -o prog "$SCENARIO_DIR/sum.c" -I"$CUDA_HOME/include" -lcuda
command: ./prog careful $DEVICE_ORDINAL
faults: [device-ordinal]
expect: { outcome: clear-error }
---
name: device-ordinal/unused
setup: cc -o prog "$SCENARIO_DIR/sum.c" -I"$CUDA_HOME/include" -lcuda
command: ./prog host $DEVICE_ORDINAL
faults: [device-ordinal]
expect: { outcome: not-triggered }
---
name: device-ordinal/fixed-ordinal
about: The command never uses the variable, so the device that it opens is refused.
setup: cc -o prog "$SCENARIO_DIR/sum.c" -I"$CUDA_HOME/include" -lcuda
command: ./prog careful
faults: [device-ordinal]
expect: { outcome: clear-error, message: ["cuDevicePrimaryCtxRetain failed: invalid device ordinal (101)"] }
---
name: device-ordinal/hidden
setup: cc -o prog "$SCENARIO_DIR/sum.c" -I"$CUDA_HOME/include" -lcuda
command: ./prog careful 1
tags: [virtual-only]
requires: [{ gpu: virtual }]
devices: { count: 2 }
faults: [{ device-ordinal: { visible: 1 } }]
expect: { outcome: clear-error, message: ["(101)"] }
---
name: device-ordinal/still-visible
setup: cc -o prog "$SCENARIO_DIR/sum.c" -I"$CUDA_HOME/include" -lcuda
command: ./prog careful 0
tags: [virtual-only]
requires: [{ gpu: virtual }]
devices: { count: 2 }
faults: [{ device-ordinal: { visible: 1 } }]
expect: { outcome: not-triggered }
---
name: device-ordinal/the-job-lacks-its-last-device
requires: [{ gpu: virtual }]
devices: { count: 2 }
setup: cc -o prog "$SCENARIO_DIR/choose.c" -I"$CUDA_HOME/include" -L"$CUDA_HOME/lib64" -lcudart
command: ./prog 1
faults: [device-ordinal]
expect: { outcome: clear-error }
---
name: device-ordinal/counting-avoids-it
requires: [{ gpu: virtual }]
devices: { count: 2 }
setup: cc -o prog "$SCENARIO_DIR/choose.c" -I"$CUDA_HOME/include" -L"$CUDA_HOME/lib64" -lcudart
command: ./prog last-only
faults: [device-ordinal]
expect: { outcome: recovered }
