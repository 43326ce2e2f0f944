name: a careful program
command: $SCENARIO_DIR/../solver --device $DEVICE_ORDINAL
faults: [$FAULT]
expect: clear-error
matrix: {FAULT: [read-only-dir, device-ordinal]}
---
name: a careful program with too little memory
command: $SCENARIO_DIR/../solver
faults:
  - host-memory: {limit: 32MiB}
expect: clear-error
---
name: a careful program with no nvcc
command: $SCENARIO_DIR/../solver --jit
faults: [missing-nvcc]
expect: clear-error
---
name: a careful program with no concurrent access
command: $SCENARIO_DIR/../solver
faults: [managed-access]
expect: recovered
---
name: a careless program
command: $SCENARIO_DIR/../solver --careless --jit --device $DEVICE_ORDINAL
faults: [$FAULT]
expect: crash
matrix: {FAULT: [read-only-dir, missing-nvcc, device-ordinal, managed-access]}
---
name: a careless program with too little memory
command: $SCENARIO_DIR/../solver --careless
faults:
  - host-memory: {limit: 32MiB}
expect: crash
