name: mini-solver/disk-full/solution
about: The disk fills while the solution is written, and the last good one must survive.
command: mini-solver --poisson 8 --output x.mtx
setup: echo last good solution > x.mtx
faults:
  - disk-full: { path: $RUN_DIR, free: 4KiB }
expect:
  outcome: clear-error
  message: [cannot write x.mtx, no space left]
  then: grep -q "last good" x.mtx
---
name: mini-solver/disk-full/compiler
about: With no room for its temporary files, nvcc blames the host compiler.
command: mini-solver --precompile 90
faults:
  - disk-full: { path: $TMPDIR, free: 4KiB }
expect:
  outcome: clear-error
  message: [no space left, TMPDIR]
  absent: [host C++ compiler]
