name: incidents/a3-nvcc-found-but-fails/no-host-compiler/reported
about: >-
  nvcc was on PATH and still failed, with the same words as if it were missing. One likely cause
  is a node without the C++ compiler that nvcc calls.
source: A3
command: mini-solver --precompile 90 --unguarded
faults:
  - host-compiler
expect:
  outcome: crash
---
name: incidents/a3-nvcc-found-but-fails/no-host-compiler/guarded
about: The error blames the host compiler, not nvcc.
source: A3
command: mini-solver --precompile 90
faults:
  - host-compiler
expect:
  outcome: clear-error
  message: [host C++ compiler, module load gcc]
---
name: incidents/a3-nvcc-found-but-fails/no-memory/reported
about: >-
  The other likely cause is a memory limit that the program fits in and nvcc does not. No GPU is
  opened, so the limit can be this low with a real driver too.
source: A3
command: mini-solver --precompile 90 --unguarded
faults:
  - host-memory: { limit: 48MiB }
expect:
  outcome: crash
---
name: incidents/a3-nvcc-found-but-fails/no-memory/guarded
about: The error blames the memory limit, not nvcc.
source: A3
command: mini-solver --precompile 90
matrix: { MODE: [refuse, kill] }
faults:
  - host-memory: { limit: 48MiB, mode: $MODE }
expect:
  outcome: clear-error
  message: [not enough host memory, nvcc, --precompile]
