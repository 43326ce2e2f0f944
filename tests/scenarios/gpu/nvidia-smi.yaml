name: nvidia-smi/shows-the-devices
requires: [{ gpu: virtual }]
devices: { count: 2, memory: 512MiB, capability: '7.5' }
command: |
  set -e
  test "$(nvidia-smi -L | grep -c '^GPU [01]: Virtual GPU (UUID: GPU-')" = 2
  test "$(nvidia-smi | grep -c ' 0MiB / *512MiB .* Default |')" = 2
  test "$(nvidia-smi | grep '^[|+]' | awk '{ print length }' | sort -u)" = 91
  nvidia-smi | sed -n 3p | grep -q 'Driver Version: 580.* CUDA Version: 13.0'
  uuid=$(nvidia-smi -i 1 --query-gpu uuid --format csv,noheader)
  nvidia-smi --id="$uuid" --query-gpu=index,memory.free,compute_cap --format=csv >shown
  printf 'index, memory.free [MiB], compute_cap\n1, 512 MiB, 7.5\n' | cmp - shown
  test "$(nvidia-smi -i 2 || echo $?)" = "$(printf 'No devices were found\n6')"
faults: [gpu-hang]
expect: { outcome: not-triggered }
---
name: nvidia-smi/stops-the-script
requires: [{ gpu: virtual }]
setup: cc -o prog "$SCENARIO_DIR/sum.c" -I"$CUDA_HOME/include" -lcuda
command: nvidia-smi -L && ./prog careless
faults: [no-gpu]
expect: { outcome: clear-error }
---
name: nvidia-smi/is-no-excuse
about: The script goes on after the warning, and so does the program.
requires: [{ gpu: virtual }]
setup: cc -o prog "$SCENARIO_DIR/sum.c" -I"$CUDA_HOME/include" -lcuda
command: nvidia-smi -L >&2; ./prog careless
faults: [no-gpu]
expect: { outcome: wrong-result }
---
name: nvidia-smi/is-missing-with-the-driver
requires: [{ gpu: virtual }]
setup: cc -o prog "$SCENARIO_DIR/sum.c" -I"$CUDA_HOME/include" -lcuda
command: |
  command -v nvidia-smi >/dev/null || { echo "error: no NVIDIA driver on this node" >&2; exit 1; }
  ./prog careless
faults: [{ no-gpu: { driver: absent } }]
expect: { outcome: clear-error, message: [no NVIDIA driver] }
---
name: nvidia-smi/too-few-devices
requires: [{ gpu: virtual }]
devices: { count: 2 }
setup: cc -o prog "$SCENARIO_DIR/sum.c" -I"$CUDA_HOME/include" -lcuda
command: |
  [ "$(nvidia-smi -L | wc -l)" = 2 ] || { echo "error: not enough GPUs" >&2; exit 1; }
  ./prog careless
faults: [{ device-ordinal: { visible: 1 } }]
expect: { outcome: clear-error, message: [not enough GPUs] }
---
name: nvidia-smi/too-little-memory
requires: [{ gpu: virtual }]
setup: cc -o prog "$SCENARIO_DIR/sum.c" -I"$CUDA_HOME/include" -lcuda
command: |
  free=$(nvidia-smi --format=csv,noheader,nounits --query-gpu=memory.free)
  [ "$free" -gt 100 ] || { echo "error: not enough GPU memory: $free MiB" >&2; exit 1; }
  ./prog careless
faults: [{ device-memory: { free: 7MiB } }]
expect: { outcome: clear-error, message: [7 MiB] }
---
name: nvidia-smi/turns-to-the-cpu
requires: [{ gpu: virtual }]
setup: cc -o prog "$SCENARIO_DIR/sum.c" -I"$CUDA_HOME/include" -lcuda
command: |
  mode=$(nvidia-smi --format=csv,noheader,nounits --query-gpu=compute_mode)
  if [ "$mode" = Default ]; then ./prog careless; exit; fi
  echo "warning: the GPU is busy, falling back to the CPU" >&2
  ./prog host
faults: [gpu-busy]
expect: { outcome: recovered }
---
name: nvidia-smi/its-table-is-no-result
requires: [{ gpu: virtual }]
setup: cc -o prog "$SCENARIO_DIR/sum.c" -I"$CUDA_HOME/include" -lcuda
command: nvidia-smi; ./prog frugal
faults: [{ device-memory: { free: 1MiB } }]
expect: { outcome: recovered }
---
name: nvidia-smi/tells-of-the-lost-gpu
about: The GPU is still there before the program, and gone after it.
requires: [{ gpu: virtual }]
setup: cc -o prog "$SCENARIO_DIR/sum.c" -I"$CUDA_HOME/include" -lcuda
command: |
  nvidia-smi -L || exit 0
  ./prog careless >/dev/null
  nvidia-smi -L
faults: [gpu-lost]
expect: { outcome: clear-error }
---
name: nvidia-smi/counts-the-ecc-error
requires: [{ gpu: virtual }]
setup: cc -o prog "$SCENARIO_DIR/sum.c" -I"$CUDA_HOME/include" -lcuda
command: |
  errors() { nvidia-smi --format=csv,noheader,nounits --query-gpu=ecc.errors.uncorrected.volatile.total; }
  [ "$(errors)" = 0 ] || exit 0
  ./prog careless >/dev/null
  [ "$(errors)" = 0 ] || { echo "error: uncorrectable ECC error" >&2; exit 1; }
faults: [ecc-error]
expect: { outcome: clear-error, message: [ECC] }
