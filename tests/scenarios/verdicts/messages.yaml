name: a logged exception, a log and a box each name the cause
command: [$PYTHON, $SCENARIO_DIR/habits.py, $HABIT]
matrix: {HABIT: [logs_the_exception, writes_its_own_log, draws_a_box]}
faults: [read-only-dir]
expect: clear-error
---
name: a warning, a list, a usage text and a quotation only hold the words
command: [$PYTHON, $SCENARIO_DIR/habits.py, $HABIT]
matrix: {HABIT: [survives_then_fails, lists_every_cause, prints_its_usage, quotes_its_input]}
faults: [read-only-dir]
expect: vague-error
---
name: a log that is gone reaches nobody
setup: cc -g -o prog "$SCENARIO_DIR/../outcomes/cache.c"
command: ./prog clear 2> log || { rm log; exit 1; }
faults: [read-only-dir]
expect: vague-error
---
name: words of its own do not excuse an exception that gets out
command: [$PYTHON, $SCENARIO_DIR/habits.py, explains_and_raises]
faults: [read-only-dir]
expect: crash
---
name: raises covers subclasses and groups
command: [$PYTHON, $SCENARIO_DIR/habits.py, $HABIT]
matrix: {HABIT: [raises, raises_its_own, raises_a_group]}
raises: [OSError]
faults: [read-only-dir]
expect: clear-error
---
name: raises covers no other class
command: [$PYTHON, $SCENARIO_DIR/habits.py, $HABIT]
matrix: {HABIT: [raises, raises_a_group]}
raises: [ValueError]
faults: [read-only-dir]
expect: crash
---
name: an abort may be declared as the way to fail
setup: cc -g -o prog "$SCENARIO_DIR/../outcomes/cache.c"
command: ./prog clear-then-aborts
raises: [abort]
faults: [read-only-dir]
expect: clear-error
---
name: a declared abort covers no other signal
setup: cc -g -o prog "$SCENARIO_DIR/../outcomes/cache.c"
command: ./prog segv
raises: [abort]
faults: [read-only-dir]
expect: crash
