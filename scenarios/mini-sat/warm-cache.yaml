about: A cache that was filled on the login node needs no nvcc and no writable home.
command: mini-sat pigeonhole.cnf
files: [pigeonhole.cnf]
exit-ok: [10, 20]
setup: mini-sat pigeonhole.cnf
result: { lines: "^s " }
faults:
  - missing-nvcc
  - read-only-dir
expect:
  outcome: not-triggered
