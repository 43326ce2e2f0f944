name: a solver's crash counts, whatever started it
setup:
  - cc -g -o prog "$SCENARIO_DIR/../outcomes/cache.c"
  - printf 'run:\n\t./prog $(HABIT)\n' > Makefile
command: eval "$START"
env: {HABIT: segv}
matrix:
  START: [make -s run, "$PYTHON -c 'import os; os.system(\"./prog segv\")'", ./prog segv & wait]
faults: [read-only-dir]
expect: {outcome: crash, signal: SIGSEGV}
---
name: a solver's message counts, also where its driver passes it on
setup:
  - cc -g -o prog "$SCENARIO_DIR/../outcomes/cache.c"
  - printf 'run:\n\t./prog clear\n' > Makefile
command: eval "$START"
matrix:
  START: [make -s run, $PYTHON "$SCENARIO_DIR/habits.py" passes_it_on]
faults: [read-only-dir]
expect: clear-error
---
name: a message that its driver swallows does not
setup: cc -g -o prog "$SCENARIO_DIR/../outcomes/cache.c"
command: [$PYTHON, $SCENARIO_DIR/habits.py, swallows_it]
faults: [read-only-dir]
expect: vague-error
---
name: torchrun's own traceback is no crash, and its workers are ranks
setup: cc -g -o prog "$SCENARIO_DIR/../outcomes/cache.c" && cp "$SCENARIO_DIR/launcher.py" torchrun
command: [$PYTHON, ./torchrun, ./prog, clear]
faults: [{read-only-dir: {rank: 1}}]
expect: clear-error
---
name: a thread or a worker that dies with a traceback is a crash
command: [$PYTHON, $SCENARIO_DIR/habits.py, $HABIT]
matrix: {HABIT: [loses_a_thread, loses_a_worker]}
faults: [read-only-dir]
expect: crash
---
name: a chore does not speak for the solver
setup: cc -g -o prog "$SCENARIO_DIR/../outcomes/cache.c"
command: mkdir ~/results; ./prog number
faults: [read-only-dir]
expect: vague-error
---
name: a chore that stops the script speaks for it
setup: cc -g -o prog "$SCENARIO_DIR/../outcomes/cache.c"
command: set -e; mkdir ~/results; ./prog number
faults: [read-only-dir]
expect: clear-error
---
name: a spare copy of an input is no work
setup: [cc -g -o prog "$SCENARIO_DIR/../outcomes/cache.c", seq 10 > deck]
command: cp deck ~/last-deck || true; ./prog never-writes
faults: [read-only-dir]
expect: recovered
---
name: a result that is not staged out is lost
setup: cc -g -o prog "$SCENARIO_DIR/../outcomes/cache.c"
command: ./prog never-writes; cp answer.txt ~; rm answer.txt; echo finished
faults: [read-only-dir]
expect: wrong-result
---
name: a script that probes, fails and takes another way has recovered
setup: cc -g -o prog "$SCENARIO_DIR/../outcomes/cache.c"
command: if $PYTHON "$SCENARIO_DIR/habits.py" raises; then ./prog carries-on; else ./prog never-writes; fi
faults: [read-only-dir]
expect: recovered
---
name: a linker speaks for the build that it stops
command: cc -o ~/prog "$SCENARIO_DIR/../outcomes/cache.c" && ~/prog never-writes
faults: [read-only-dir]
expect: clear-error
---
name: a copy that is all the job does is its result
setup: seq 10 > deck
command: cp deck copy; echo done
faults: [disk-full]
expect: wrong-result
