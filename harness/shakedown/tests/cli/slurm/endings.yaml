name: exit
ranks: 2
launcher: mpiexec
command: [$STEPS, exit]
faults: [read-only-dir: { path: steps.txt, rank: 1, when: { line: step 2 } }]
expect: { outcome: clear-error }
---
name: death
ranks: 2
launcher: mpiexec
command: [$STEPS, exit]
faults: [rank-death: { rank: 1, when: { line: step 1 } }]
expect: { outcome: killed }
---
name: abort
ranks: 2
launcher: mpiexec
command: [$STEPS, abort]
faults: [read-only-dir: { path: steps.txt, rank: 1 }]
expect: { outcome: clear-error }
---
name: silent
ranks: 2
launcher: mpiexec
command: [$STEPS, silent]
faults: [read-only-dir: { path: steps.txt, rank: 1 }]
expect: { outcome: vague-error }
---
name: crash
ranks: 2
launcher: mpiexec
command: [$STEPS, crash]
faults: [read-only-dir: { path: steps.txt, rank: 1 }]
expect: { outcome: crash, signal: SIGSEGV }
