# The `python3` on PATH has PyTorch and Triton. Each control has to get all three answers right.
name: upstream/triton/read-only-home
about: Triton cannot create its kernel cache, and nothing catches the exception.
tags: [upstream]
requires: [cc, { run: python3 -c 'import torch; import triton' }]
files: [with_triton.py]
command: python3 with_triton.py
faults: [read-only-dir]
result:
  lines: ["^add True", "^softmax True", "^compiled True"]
expect:
  outcome: crash
  message: [Read-only file system, .triton]
