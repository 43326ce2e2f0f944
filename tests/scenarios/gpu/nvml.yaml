name: nvml/no-gpu
requires: [{ gpu: virtual }]
devices: { count: 2 }
command: $PYTHON $SCENARIO_DIR/nvml.py
faults: [no-gpu]
expect: { outcome: clear-error, message: [Driver Not Loaded] }
---
name: nvml/no-driver
requires: [{ gpu: virtual }]
devices: { count: 2 }
command: $PYTHON $SCENARIO_DIR/nvml.py
faults: [{ no-gpu: { driver: absent } }]
expect: { outcome: clear-error, message: [NVML Shared Library Not Found] }
---
name: nvml/old-driver
requires: [{ gpu: virtual }]
devices: { count: 2 }
command: $PYTHON $SCENARIO_DIR/nvml.py
faults: [driver-mismatch]
expect: { outcome: clear-error, message: [driver 520.61.05 is too old] }
---
name: nvml/busy
requires: [{ gpu: virtual }]
devices: { count: 2 }
command: $PYTHON $SCENARIO_DIR/nvml.py
faults: [gpu-busy]
expect: { outcome: clear-error, message: [in use by process 4194304] }
---
name: nvml/memory
requires: [{ gpu: virtual }]
devices: { count: 2 }
command: $PYTHON $SCENARIO_DIR/nvml.py
faults: [{ device-memory: { free: 8MiB } }]
expect: { outcome: clear-error, message: [not enough GPU memory] }
