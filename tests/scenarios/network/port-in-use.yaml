name: an uncaught exception is a crash
command: [$SCENARIO_DIR/isolated, python3, $SCENARIO_DIR/serve.py, careless]
faults: [port-in-use]
expect: crash
---
name: a bare number is vague
command: [$SCENARIO_DIR/isolated, python3, $SCENARIO_DIR/serve.py, terse]
faults: [port-in-use]
expect: vague-error
---
name: the port and the reason are clear
command: [$SCENARIO_DIR/isolated, python3, $SCENARIO_DIR/serve.py, careful]
faults:
  - port-in-use: {port: 29500}
expect: clear-error
---
name: a program that falls back on a free port recovers
command: [$SCENARIO_DIR/isolated, python3, $SCENARIO_DIR/serve.py, flexible]
faults: [port-in-use]
expect: recovered
---
name: another port is not taken
command: [$SCENARIO_DIR/isolated, python3, $SCENARIO_DIR/serve.py, careless]
faults:
  - port-in-use: {port: 29501}
expect: not-triggered
---
name: port 0 works
command: [python3, $SCENARIO_DIR/serve.py, free]
faults: [port-in-use]
expect: not-triggered
