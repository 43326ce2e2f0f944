command: $SCENARIO_DIR/../runtime $DEVICE_ORDINAL
faults: [device-ordinal]
expect: clear-error
