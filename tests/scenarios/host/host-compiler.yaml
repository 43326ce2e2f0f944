name: leaving it to nvcc is vague
requires: [nvcc]
setup: cc -o prog "$SCENARIO_DIR/tool.c" && touch empty.cu
command: ./prog careless nvcc -E -o empty.ii empty.cu
faults:
  - host-compiler
expect: vague-error
---
name: naming the compiler is clear
setup: cc -o prog "$SCENARIO_DIR/tool.c"
command: ./prog careful c++ -dumpversion
faults:
  - host-compiler
expect: clear-error
---
name: a cached kernel needs no compiler
setup: cc -o prog "$SCENARIO_DIR/tool.c"
command: ./prog cached c++
faults:
  - host-compiler
expect: not-triggered
