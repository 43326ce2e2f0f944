name: a shell speaks for a script that starts nothing else
command: echo 42 > ~/cache
shell: [$WITH, -c]
matrix: {WITH: [sh, bash]}
faults: [read-only-dir]
expect: clear-error
---
name: a shell's complaint counts where it ends the script
command: env true > ~/out
shell: [$WITH, -c]
matrix: {WITH: [sh, bash]}
faults: [read-only-dir]
expect: clear-error
---
name: a shell's complaint does not count where a program runs on and fails
command: true 2> log > ~/out; $PYTHON -c 'import os, sys; sys.exit(not os.path.exists(sys.argv[1]))' ~/out
logs: log
faults: [read-only-dir]
expect: vague-error
---
name: a script's own check before the program counts
command: |
  test -w ~ || { echo "$0: 1: the home is read-only" >&2; exit 1; }
  env true > ~/out
faults: [read-only-dir]
expect: clear-error
---
name: a shell's trace is no message
command: set -x; test -w ~ || { state=read-only; exit 1; }
shell: [$WITH, -c]
matrix: {WITH: [sh, bash]}
faults: [read-only-dir]
expect: vague-error
---
name: a value that a subshell hands back is no message
command: state=$(test -w ~ || echo read-only); test -z "$state"
shell: [$WITH, -c]
matrix: {WITH: [sh, bash]}
faults: [read-only-dir]
expect: vague-error
---
name: what a subshell prints is a message, also behind a pipe
command: sh -c "test -w ~ || (echo read-only $TO; exit 1)" | cat
matrix: {TO: ["", ">&2"]}
faults: [read-only-dir]
expect: clear-error
---
name: a signal from its own fork is no exit
command: test -w ~ || { echo read-only; (kill -KILL $$); }
faults: [read-only-dir]
expect: {outcome: crash, signal: SIGKILL}
