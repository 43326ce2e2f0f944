# The `python3` on PATH has PyCUDA.
name: upstream/pycuda/missing-nvcc
about: PyCUDA starts nvcc for each new kernel, and nothing catches the exception.
tags: [upstream]
requires: [nvcc, { run: python3 -c 'import pycuda' }]
files: [with_pycuda.py]
command: python3 with_pycuda.py
faults: [missing-nvcc]
expect:
  outcome: crash
  message: error invoking 'nvcc --version'
---
name: upstream/pycuda/read-only-cache
about: PyCUDA cannot create its kernel cache, and does not go on without one.
tags: [upstream]
requires: [nvcc, { run: python3 -c 'import pycuda' }]
files: [with_pycuda.py]
command: python3 with_pycuda.py
faults: [read-only-dir]
expect:
  outcome: crash
  message: [Read-only file system, .cache]
---
name: upstream/pycuda/warm-cache
about: With a cache filled on the login node, the job gets the right sum and writes nothing there.
tags: [upstream]
requires: [nvcc, { run: python3 -c 'import pycuda' }]
files: [with_pycuda.py]
setup: python3 with_pycuda.py
command: python3 with_pycuda.py
faults: [read-only-dir]
expect:
  outcome: not-triggered
  message: sum of squares 332833500
---
name: upstream/pycuda/cache-race
about: PyCUDA writes its cache in place, so a second job loads half a cubin.
tags: [upstream]
requires: [nvcc, { run: python3 -c 'import pycuda' }]
files: [with_pycuda.py]
command: python3 with_pycuda.py
faults: [cache-race]
expect:
  outcome: crash
  message: device kernel image is invalid
