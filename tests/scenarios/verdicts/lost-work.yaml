name: a program that checks no call gives a wrong result
setup: nvcc -cudart shared -o prog "$SCENARIO_DIR/estimate.cu"
command: ./prog $HABIT
matrix: {HABIT: [prints, dumps, times]}
faults: [ecc-error]
expect: wrong-result
---
name: work that fails in the runtime is lost too
setup: nvcc -cudart shared -o prog "$SCENARIO_DIR/estimate.cu"
command: ./prog times
faults: [no-gpu]
expect: wrong-result
---
name: lost work that the output does not show is no recovery
setup: nvcc -cudart shared -o prog "$SCENARIO_DIR/estimate.cu"
command: ./prog counts
faults: [gpu-lost]
expect: unverified
---
name: a program that turns to the CPU or to smaller blocks has lost nothing
setup: nvcc -cudart shared -o prog "$SCENARIO_DIR/estimate.cu"
command: ./prog adapts
matrix: {FAULT: [no-gpu, gpu-lost, launch-resources, driver-mismatch]}
faults: [$FAULT]
expect: recovered
---
name: a new FAILED is wrong
command: true > ~/cache || echo "Verification FAILED"; echo done
faults: [read-only-dir]
expect: wrong-result
---
name: a result in the home counts
command: echo 42 > ~/result; echo "Results saved"
faults: [read-only-dir]
expect: wrong-result
---
name: a result in scratch space counts
command: seq 100 > $TMPDIR/trajectory 2> /dev/null; echo complete
faults: [{disk-full: {path: $TMPDIR}}]
expect: wrong-result
---
name: a result on standard error counts
setup: echo 55 > weights
command: echo "INFO total energy = $(cat weights 2> /dev/null || echo 0)" >&2
faults: [{missing-file: {path: weights}}]
expect: wrong-result
---
name: a warning about a cache does not excuse a result
command: |
  { echo 1 > ~/.plan.cache || echo "warning: cannot cache the plan; continuing"; echo 42 > ~/table; } 2> /dev/null
  echo finished
faults: [read-only-dir]
expect: wrong-result
