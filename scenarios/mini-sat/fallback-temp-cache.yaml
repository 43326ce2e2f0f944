about: With a read-only home, kernels go to a temporary cache if the user allows it.
command: mini-sat pigeonhole.cnf --fallback temp-cache,nvrtc
files: [pigeonhole.cnf]
exit-ok: [10, 20]
result: { lines: "^s " }
faults:
  - read-only-dir
expect:
  outcome: recovered
