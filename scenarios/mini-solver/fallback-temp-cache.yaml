about: With a read-only home, kernels go to a temporary cache if the user allows it.
command: mini-solver --poisson 8 --fallback temp-cache,nvrtc
result: { lines: "^true residual" }
faults:
  - read-only-dir
expect:
  outcome: recovered
