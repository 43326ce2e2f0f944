name: incidents/e4-older-cpu/reported
about: A program was probably built on a Skylake login node, and died on older compute nodes.
source: E4
command: ./simulate
requires: [qemu-x86_64, { run: grep -q avx2 /proc/cpuinfo }]
setup: cc -O1 -o simulate "$SCENARIO_DIR/programs/built-for-avx2.c"
faults:
  - illegal-instruction: { cpu: Nehalem }
expect:
  outcome: crash
  signal: SIGILL
---
name: incidents/e4-older-cpu/guarded
about: A program can ask the CPU before it uses newer instructions.
source: E4
command: ./simulate --check-cpu
requires: [qemu-x86_64, { run: grep -q avx2 /proc/cpuinfo }]
setup: cc -O1 -o simulate "$SCENARIO_DIR/programs/built-for-avx2.c"
faults:
  - illegal-instruction: { cpu: Nehalem }
expect:
  outcome: clear-error
  message: [AVX2]
