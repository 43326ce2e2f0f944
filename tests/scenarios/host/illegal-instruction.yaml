name: AVX on a CPU without it crashes
requires: [qemu-x86_64, {run: grep -qw avx /proc/cpuinfo}]
setup: cc -o prog "$SCENARIO_DIR/node.c" -ldl
command: ./prog careless cpu
faults:
  - illegal-instruction
expect: {outcome: crash, signal: SIGILL}
---
name: asking the CPU first gives a clear error
requires: [qemu-x86_64, {run: grep -qw avx /proc/cpuinfo}]
setup: cc -o prog "$SCENARIO_DIR/node.c" -ldl
command: ./prog careful cpu
faults:
  - illegal-instruction
expect: clear-error
---
name: a program that chooses its code by the CPU runs
requires: [qemu-x86_64, {run: grep -qw avx /proc/cpuinfo}]
setup: cc -o prog "$SCENARIO_DIR/node.c" -ldl
command: ./prog adapts cpu
faults:
  - illegal-instruction
expect: not-triggered
---
name: a CPU that is old enough
requires: [qemu-x86_64, {run: grep -qw avx /proc/cpuinfo}]
setup: cc -o prog "$SCENARIO_DIR/node.c" -ldl
command: ./prog careless cpu
faults:
  - illegal-instruction: {cpu: Haswell}
expect: not-triggered
