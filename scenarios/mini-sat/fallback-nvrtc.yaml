about: With no nvcc, NVRTC compiles the kernels if the user allows it.
command: mini-sat pigeonhole.cnf --fallback temp-cache,nvrtc
files: [pigeonhole.cnf]
exit-ok: [10, 20]
result: { lines: "^s " }
faults:
  - missing-nvcc
expect:
  outcome: recovered
