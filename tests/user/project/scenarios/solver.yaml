command: $SCENARIO_DIR/../solver --device $DEVICE_ORDINAL
faults: [$FAULT]
matrix: {FAULT: [read-only-dir, device-ordinal]}
