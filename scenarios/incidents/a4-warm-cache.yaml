name: incidents/a4-warm-cache/advised
about: >-
  The advice was to run once on the login node, so that compute nodes find the kernels compiled.
  Even a careless program then meets neither fault.
source: A4
command: mini-solver --poisson 6 --device $DEVICE_ORDINAL --unguarded
setup: mini-solver --poisson 1
result: { lines: "^true residual" }
faults:
  - missing-nvcc
  - read-only-dir
expect:
  outcome: not-triggered
