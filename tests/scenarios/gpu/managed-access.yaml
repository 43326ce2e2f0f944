name: managed-access/too-soon
about: None of these establishes that every kernel is over.
setup: cc -o prog "$SCENARIO_DIR/managed.c" -I"$CUDA_HOME/include" -lcuda
command: ./prog $ACTION
matrix:
  ACTION:
    - nothing
    - unused-allocation
    - new-allocation
    - other-stream-busy
    - later-work
    - device-copy
    - copy-beside
    - attach-busy-stream
faults: [managed-access]
expect: { outcome: crash, signal: SIGBUS }
---
name: managed-access/segv
setup: cc -o prog "$SCENARIO_DIR/managed.c" -I"$CUDA_HOME/include" -lcuda
command: ./prog nothing
faults: [{ managed-access: { signal: SIGSEGV } }]
expect: { outcome: crash, signal: SIGSEGV }
---
name: managed-access/in-order
about: Each of these makes the access legal.
setup: cc -o prog "$SCENARIO_DIR/managed.c" -I"$CUDA_HOME/include" -lcuda
command: ./prog $ACTION
matrix:
  ACTION:
    - context-sync
    - stream-sync
    - event-sync
    - query
    - wait-event
    - copy
    - callback
    - attach-host
    - attach-idle-stream
    - copies-while-busy
    - attributes
faults: [managed-access]
expect: { outcome: not-triggered }
---
name: managed-access/adapts
about: It reads early only where the device allows that.
setup: cc -o prog "$SCENARIO_DIR/managed.c" -I"$CUDA_HOME/include" -lcuda
command: ./prog ask-first
faults: [managed-access]
expect: { outcome: recovered }
---
name: managed-access/careful
setup: cc -o prog "$SCENARIO_DIR/managed.c" -I"$CUDA_HOME/include" -lcuda
command: ./prog ask-and-refuse
faults: [managed-access]
expect: { outcome: clear-error }
---
name: managed-access/prefetch
about: A prefetch needs concurrent access.
setup: cc -o prog "$SCENARIO_DIR/managed.c" -I"$CUDA_HOME/include" -lcuda
command: ./prog prefetch
faults: [managed-access]
expect: { outcome: clear-error, message: [cuMemPrefetchAsync failed, (101)] }
---
name: managed-access/variable
about: A __managed__ variable is fenced too, through the runtime.
tags: [virtual-only]
requires: [{ gpu: virtual }]
setup: nvcc -DVARIABLE -o prog "$SCENARIO_DIR/runtime.cu"
command: ./prog 0 early
faults: [managed-access]
expect: { outcome: crash, signal: SIGBUS }
