name: a line that names the cause is clear
setup: cc -g -o prog "$SCENARIO_DIR/cache.c"
faults: [read-only-dir]
command: ./prog clear
expect: {outcome: clear-error, message: [read-only, ~/cache]}
---
name: a line in a log that names the cause is clear
setup: cc -g -o prog "$SCENARIO_DIR/cache.c"
faults: [read-only-dir]
command: ./prog logs
logs: ["*.log"]
expect: clear-error
---
name: a line behind a pipe that names the cause is clear
setup: cc -g -o prog "$SCENARIO_DIR/cache.c"
faults: [read-only-dir]
command: ./prog clear | cat
expect: clear-error
---
name: any other failure is vague
setup: cc -g -o prog "$SCENARIO_DIR/cache.c"
faults: [read-only-dir]
command: ./prog $HABIT
matrix: {HABIT: [silent, number, misleading, chatty, leaves-it-to-a-helper]}
expect: vague-error
---
name: a wrapper cannot hide a failure
setup: cc -g -o prog "$SCENARIO_DIR/cache.c"
faults: [read-only-dir]
command: ./prog silent; exit 0
expect: vague-error
---
name: a fatal signal is a crash
setup: cc -g -o prog "$SCENARIO_DIR/cache.c"
faults: [read-only-dir]
command: ./prog $HABIT
matrix: {HABIT: [segv, handles-segv]}
expect: {outcome: crash, signal: SIGSEGV}
---
name: even after a good message
setup: cc -g -o prog "$SCENARIO_DIR/cache.c"
faults: [read-only-dir]
command: ./prog clear-then-aborts
expect: {outcome: crash, signal: SIGABRT}
---
name: even behind wrappers that exit 0
setup: cc -g -o prog "$SCENARIO_DIR/cache.c"
faults: [read-only-dir]
command: env timeout 60 sh -c './prog segv; exit 0'
expect: crash
---
name: waiting for ever is a hang
setup: cc -g -o prog "$SCENARIO_DIR/cache.c"
faults: [read-only-dir]
command: ./prog hangs
timeout: 3s
expect: hang
---
name: a false claim of success is a wrong result
setup: cc -g -o prog "$SCENARIO_DIR/cache.c"
faults: [read-only-dir]
command: ./prog $HABIT
exit-ok: [10, 20]
matrix: {HABIT: [wrong, no-output-file, other-code]}
expect: wrong-result
---
name: a difference in the named file is a wrong result
setup: cc -g -o prog "$SCENARIO_DIR/cache.c"
faults: [read-only-dir]
command: ./prog wrong > /dev/null
result: {files: answer.txt}
expect: wrong-result
---
name: a difference in what a command prints is a wrong result
setup: cc -g -o prog "$SCENARIO_DIR/cache.c"
faults: [read-only-dir]
command: ./prog wrong > /dev/null
result: {command: cat answer.txt}
expect: wrong-result
---
name: the same result after a hit or a notice is a recovery
setup: cc -g -o prog "$SCENARIO_DIR/cache.c"
faults: [read-only-dir]
command: ./prog $HABIT
matrix: {HABIT: [carries-on, timed, looks-first]}
expect: recovered
---
name: a script may recover by trying again
setup: cc -g -o prog "$SCENARIO_DIR/cache.c"
faults: [read-only-dir]
command: ./prog clear || ./prog never-writes
expect: recovered
---
name: with nothing to avoid the fault is not triggered
setup: cc -g -o prog "$SCENARIO_DIR/cache.c"
faults: [read-only-dir]
command: ./prog $HABIT
matrix: {HABIT: [never-writes, looks-only]}
expect: not-triggered
---
name: a known failure passes while it lasts
setup: cc -g -o prog "$SCENARIO_DIR/cache.c"
faults: [read-only-dir]
command: ./prog segv
known: crash
