name: saying that it is missing is clear
setup: cc -static -o prog "$SCENARIO_DIR/needs.c"
command: ./prog nvcc careful
faults:
  - missing-nvcc
expect: clear-error
---
name: leaving that to the shell is vague
setup: cc -static -o prog "$SCENARIO_DIR/needs.c"
command: ./prog nvcc $HABIT
faults:
  - missing-nvcc
expect: vague-error
matrix: {HABIT: [careless, silent]}
---
name: a warm cache needs none
setup: cc -static -o prog "$SCENARIO_DIR/needs.c"
command: ./prog nvcc cached
faults:
  - missing-nvcc
expect: not-triggered
---
name: a script that leaves it to the shell is vague too
shell: [$SHELL_NAME, -c]
command: nvcc --version
faults: [missing-nvcc]
expect: vague-error
matrix: {SHELL_NAME: [sh, bash]}
---
name: a script that says so itself is clear
command: command -v nvcc > /dev/null || { echo nvcc is not installed >&2; exit 1; }
faults: [missing-nvcc]
expect: clear-error
---
name: leaving it to a wrapper is vague
command: [env, nvcc, --version]
faults: [missing-nvcc]
expect: vague-error
---
name: a command that cannot be started has said nothing
command: [nvcc, --version]
faults: [missing-nvcc]
expect: vague-error
