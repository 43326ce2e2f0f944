# `solver_vexcl_cuda` is AMGCL's examples/solver.cpp, built over VexCL's CUDA back end.
name: upstream/amgcl/read-only-home
about: >-
  Incident A1 in the program that had it. VexCL cannot create its kernel cache, and nothing
  catches the exception.
tags: [upstream]
requires: [solver_vexcl_cuda, nvcc]
command: solver_vexcl_cuda -n 16
faults: [read-only-dir]
expect:
  outcome: crash
  signal: SIGABRT
  message: [filesystem_error, Read-only file system]
---
name: upstream/amgcl/missing-nvcc
about: Incident A2. VexCL cannot compile its kernels, and nothing catches the exception.
tags: [upstream]
requires: [solver_vexcl_cuda, nvcc]
command: solver_vexcl_cuda -n 16
faults: [missing-nvcc]
expect:
  outcome: crash
  signal: SIGABRT
  message: nvcc invocation failed
---
name: upstream/amgcl/warm-cache
about: Incident A4. With a cache filled on the login node, the job meets neither fault.
tags: [upstream]
requires: [solver_vexcl_cuda, nvcc]
setup: solver_vexcl_cuda -n 16
command: solver_vexcl_cuda -n 16
faults: [missing-nvcc, read-only-dir]
result:
  lines: "^(Iterations|Error):"
expect:
  outcome: not-triggered
