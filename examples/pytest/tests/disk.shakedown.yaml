name: a full disk is reported
command: [python3, $SCENARIO_DIR/../solver.py]
faults: [disk-full]
expect:
  outcome: clear-error
  message: No space left
