name: gpu-uuid/careless
command: python3 -c 'import os; int(os.environ.get("CUDA_VISIBLE_DEVICES", "0"))'
faults: [gpu-uuid]
expect: { outcome: crash }
---
name: gpu-uuid/careful
about: It passes the first entry on as it is.
setup: cc -o prog "$SCENARIO_DIR/sum.c" -I"$CUDA_HOME/include" -lcuda
command: |
  list=${CUDA_VISIBLE_DEVICES:-0}
  CUDA_VISIBLE_DEVICES=${list%%,*} ./prog careful
faults: [gpu-uuid]
expect: { outcome: recovered }
---
name: gpu-uuid/refused-clearly
command: |
  case ${CUDA_VISIBLE_DEVICES:-0} in *[!0-9,]*)
    echo "error: CUDA_VISIBLE_DEVICES must list numbers, not $CUDA_VISIBLE_DEVICES" >&2; exit 1
  esac
faults: [gpu-uuid]
expect: { outcome: clear-error }
---
name: gpu-uuid/unused
setup: cc -o prog "$SCENARIO_DIR/sum.c" -I"$CUDA_HOME/include" -lcuda
command: ./prog host
faults: [gpu-uuid]
expect: { outcome: not-triggered }
---
name: gpu-uuid/all-agree
requires: [{ gpu: virtual }]
matrix: { MIG: ["false", "true"] }
devices: { count: 3 }
env: { CUDA_VISIBLE_DEVICES: "2,0" }
command: $PYTHON $SCENARIO_DIR/uuids.py
faults: [{ gpu-uuid: { mig: $MIG } }]
expect: { outcome: recovered }
---
name: gpu-uuid/a-partitioned-cards-memory-is-hidden
requires: [{ gpu: virtual }]
command: |
  free=$(nvidia-smi --query-gpu=memory.free --format=csv,noheader,nounits)
  python3 -c 'import sys; int(sys.argv[1])' "$free"
faults: [{ gpu-uuid: { mig: true } }]
expect: { outcome: crash }
