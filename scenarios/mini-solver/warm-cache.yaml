about: A cache that was filled on the login node needs no nvcc and no writable home.
command: mini-solver --poisson 8
setup: mini-solver --poisson 1
result: { lines: "^true residual" }
faults:
  - missing-nvcc
  - read-only-dir
expect:
  outcome: not-triggered
