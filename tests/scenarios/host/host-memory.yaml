name: a parent that says why its worker was killed gives a clear error
command: $PYTHON "$SCENARIO_DIR/workers.py" careful
faults:
  - host-memory: {mode: kill}
expect: clear-error
---
name: one that does not leaves the job killed
command: $PYTHON "$SCENARIO_DIR/workers.py" careless
faults:
  - host-memory: {mode: kill}
expect: killed
---
name: one that tries again with less has recovered
command: $PYTHON "$SCENARIO_DIR/workers.py" adapts
faults:
  - host-memory: {mode: kill}
expect: recovered
---
name: a program with no data to speak of meets no percentage
setup: cc -o prog "$SCENARIO_DIR/node.c" -ldl
command: ./prog careless nothing && $PYTHON -c 'import json; print(json.dumps(1))'
faults:
  - host-memory: {mode: $MODE}
expect: not-triggered
matrix: {MODE: [refuse, kill]}
---
name: a sanitizer's shadow is not the program's data
requires: [{run: "echo 'int main() {}' | cc -fsanitize=address -xc - -o /dev/null"}]
setup: cc -fsanitize=address -o prog "$SCENARIO_DIR/../five/needs.c"
command: ./prog memory careful
faults:
  - host-memory
expect: {outcome: clear-error, message: "particles: Cannot allocate memory"}
---
name: managed pages that the host fills count
setup: nvcc -cudart shared -o prog "$SCENARIO_DIR/fill.cu"
command: ./prog host
faults:
  - host-memory: {mode: kill, limit: 48MiB}
expect: killed
---
name: those that the device fills do not, and neither does its own memory
setup: nvcc -cudart shared -o prog "$SCENARIO_DIR/fill.cu"
command: ./prog device
faults:
  - host-memory: {mode: kill, limit: 48MiB}
expect: not-triggered
