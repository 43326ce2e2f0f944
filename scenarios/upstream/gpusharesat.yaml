# The programs are GpuShareSat's gpu/glucose-gpu, in its default build, at two commits.
name: upstream/gpusharesat/managed-debug-value
about: >-
  Incident C1 in the program that had it. The host reads managed memory while an unrelated kernel
  is in flight.
tags: [upstream]
requires: [glucose-gpu-5c80f62]
files: [eight-pigeons.cnf]
command: glucose-gpu-5c80f62 -thread-count=1 eight-pigeons.cnf
exit-ok: [10, 20]
faults: [managed-access]
expect:
  outcome: crash
  signal: SIGBUS
---
name: upstream/gpusharesat/mended
about: The commit that mended it has no managed memory.
tags: [upstream]
requires: [glucose-gpu-d807229]
files: [eight-pigeons.cnf]
command: glucose-gpu-d807229 -thread-count=1 eight-pigeons.cnf
exit-ok: [10, 20]
faults: [managed-access]
result:
  lines: "^s "
expect:
  outcome: not-triggered
