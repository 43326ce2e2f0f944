about: With no nvcc, NVRTC compiles the kernels if the user allows it.
command: mini-solver --poisson 8 --fallback temp-cache,nvrtc
result: { lines: "^true residual" }
faults:
  - missing-nvcc
expect:
  outcome: recovered
