name: gpu-busy/careless
setup: cc -o prog "$SCENARIO_DIR/sum.c" -I"$CUDA_HOME/include" -lcuda
command: ./prog careless
faults: [gpu-busy]
expect: { outcome: wrong-result }
---
name: gpu-busy/careful
setup: cc -o prog "$SCENARIO_DIR/sum.c" -I"$CUDA_HOME/include" -lcuda
command: ./prog careful
faults: [gpu-busy]
expect: { outcome: clear-error }
---
name: gpu-busy/unused
setup: cc -o prog "$SCENARIO_DIR/sum.c" -I"$CUDA_HOME/include" -lcuda
command: ./prog host
faults: [gpu-busy]
expect: { outcome: not-triggered }
---
name: gpu-busy/the-runtime-tries-the-next
requires: [{ gpu: virtual }]
devices: { count: 2 }
setup: cc -o prog "$SCENARIO_DIR/choose.c" -I"$CUDA_HOME/include" -L"$CUDA_HOME/lib64" -lcudart
command: ./prog any
faults: [gpu-busy]
expect: { outcome: recovered }
---
name: gpu-busy/compute-mode-tells
requires: [{ gpu: virtual }]
devices: { count: 2 }
setup: cc -o prog "$SCENARIO_DIR/choose.c" -I"$CUDA_HOME/include" -L"$CUDA_HOME/lib64" -lcudart
command: ./prog unshared
faults: [gpu-busy]
expect: { outcome: recovered }
---
name: gpu-busy/a-chosen-device-stays
requires: [{ gpu: virtual }]
devices: { count: 2 }
setup: cc -o prog "$SCENARIO_DIR/choose.c" -I"$CUDA_HOME/include" -L"$CUDA_HOME/lib64" -lcudart
command: ./prog 1
faults: [gpu-busy]
expect: { outcome: clear-error }
---
name: gpu-busy/only-valid-devices-are-tried
requires: [{ gpu: virtual }]
devices: { count: 2 }
setup: cc -o prog "$SCENARIO_DIR/choose.c" -I"$CUDA_HOME/include" -L"$CUDA_HOME/lib64" -lcudart
command: ./prog last-only
faults: [gpu-busy]
expect: { outcome: clear-error }
---
name: gpu-busy/another-device
requires: [{ gpu: virtual }]
devices: { count: 2 }
setup: cc -o prog "$SCENARIO_DIR/choose.c" -I"$CUDA_HOME/include" -L"$CUDA_HOME/lib64" -lcudart
command: ./prog 0
faults: [{ gpu-busy: { device: 1 } }]
expect: { outcome: not-triggered }
---
name: gpu-busy/nvidia-smi-finds-a-free-card
requires: [{ gpu: virtual }]
devices: { count: 2 }
setup: cc -o prog "$SCENARIO_DIR/choose.c" -I"$CUDA_HOME/include" -L"$CUDA_HOME/lib64" -lcudart
command: |
  free=$(nvidia-smi --query-gpu=index,compute_mode --format=csv,noheader | grep -m 1 Default)
  CUDA_VISIBLE_DEVICES=${free%,*} ./prog 0
faults: [gpu-busy]
expect: { outcome: recovered }
---
name: gpu-busy/one-ranks-own-card
requires: [mpiexec, { gpu: virtual }]
devices: { count: 2 }
setup: cc -o prog "$SCENARIO_DIR/choose.c" -I"$CUDA_HOME/include" -L"$CUDA_HOME/lib64" -lcudart
command: |
  CUDA_VISIBLE_DEVICES=$OMPI_COMM_WORLD_RANK$PMI_RANK ./prog 0
ranks: 2
faults: [{ gpu-busy: { rank: 1 } }]
expect: { outcome: clear-error }
