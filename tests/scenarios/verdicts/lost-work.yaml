name: a program that checks no call gives a wrong result
setup: cp "$ESTIMATE" prog
command: ./prog $HABIT
matrix: {HABIT: [prints, dumps, times]}
faults: [ecc-error]
expect: wrong-result
---
name: work that fails in the runtime is lost too
setup: nvcc -cudart $LINK -o prog "$SCENARIO_DIR/estimate.cu"
command: ./prog times
matrix: {LINK: [static, shared]}
faults: [no-gpu]
expect: wrong-result
---
name: lost work that the output does not show is no recovery
setup: cp "$ESTIMATE" prog
command: ./prog counts
faults: [gpu-lost]
expect: unverified
---
name: a program that turns to the CPU or to smaller blocks has lost nothing
setup: cp "$ESTIMATE" prog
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
---
name: a program may do without a file if it has another result
command: |
  { echo 1 > plan || echo "warning: cannot write the plan; continuing"; } 2> /dev/null
  echo "energy = 1.25"
faults: [{read-only-dir: {path: .}}]
expect: recovered
---
name: it cannot do without its only result
command: |
  { seq 9 > field || echo "warning: cannot write the field; skipping"; } 2> /dev/null
  echo finished
faults: [{read-only-dir: {path: .}}]
expect: unverified
---
name: it cannot do without one file of a series
command: |
  for step in 1 2 3; do { echo $step > frame$step || echo "cannot write; skipping"; } 2> /dev/null; done
  echo "energy = 1.25"
faults: [{syscall-error: {call: open, errno: EIO, path: frame2}}]
expect: unverified
---
name: a result is no cache for having the word in its name
command: seq 9 2> /dev/null > ~/misses_l2cache.csv; echo finished
faults: [read-only-dir]
expect: wrong-result
---
name: words about the CPU do not make lost work good
setup: cp "$ESTIMATE" prog
command: ./prog times "$WORDS"
matrix: {WORDS: ["warning: no CPU fallback", "warning: cpu 3 is idle", "warning: the copy to the host failed"]}
faults: [ecc-error]
expect: wrong-result
---
name: a turn to the CPU needs a result to show for it
setup: cp "$ESTIMATE" prog
command: ./prog times "falling back to the CPU"
faults: [ecc-error]
expect: unverified
