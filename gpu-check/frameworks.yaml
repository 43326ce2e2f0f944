name: cupy
about: CuPy has NVIDIA's runtime linked in, which finds the driver's calls by cuGetProcAddress.
requires:
  - gpu: real
  - run: $PYTHON -c 'import importlib.util as u; exit(not u.find_spec("cupy"))'
command: [$PYTHON, -c, "import cupy; cupy.cuda.Device($DEVICE_ORDINAL).use(); print(cupy.arange(9).sum())"]
raises: [CUDARuntimeError]
faults: [device-ordinal]
expect: { outcome: clear-error, message: [invalid device ordinal] }
---
name: pytorch
requires:
  - gpu: real
  - run: $PYTHON -c 'import importlib.util as u; exit(not u.find_spec("torch"))'
command: [$PYTHON, -c, "import torch; print(torch.arange(9, device='cuda:$DEVICE_ORDINAL').sum().item())"]
raises: [AcceleratorError, RuntimeError]
faults: [device-ordinal]
expect: { outcome: clear-error, message: [invalid device ordinal] }
---
name: cupy/refused
about: The runtime refuses an absent ordinal by itself. Here the refusal has to come from the fault.
requires:
  - gpu: real
  - run: $PYTHON -c 'import importlib.util as u; exit(not u.find_spec("cupy"))'
command: [$PYTHON, -c, "import cupy; print(cupy.arange(9).sum())"]
raises: [CUDARuntimeError]
faults: [device-ordinal]
expect: { outcome: clear-error, message: [invalid device ordinal] }
---
name: pytorch/out-of-memory
requires:
  - gpu: real
  - run: $PYTHON -c 'import importlib.util as u; exit(not u.find_spec("torch"))'
command: [$PYTHON, -c, "import torch; print(torch.ones(1 << 25, device='cuda').sum().item())"]
raises: [OutOfMemoryError]
faults: [{ device-memory: { free: 64MiB } }]
expect: { outcome: clear-error, message: [CUDA out of memory] }
---
name: static-runtime
about: nvcc links NVIDIA's runtime in by default. Each fault must still reach the program.
requires: [{ gpu: real }]
setup: nvcc -o prog "$SCENARIO_DIR/../tests/scenarios/gpu/runtime.cu"
command: ./prog 0 plain
matrix: { FAULT: [device-ordinal, no-gpu, gpu-busy, no-kernel-image, illegal-address, ecc-error] }
faults: [$FAULT]
---
name: static-runtime/managed-access
requires: [{ gpu: real }]
setup: nvcc -o prog "$SCENARIO_DIR/../tests/scenarios/gpu/runtime.cu"
command: ./prog 0 early
faults: [managed-access]
expect: { outcome: crash, signal: SIGBUS }
