name: a refusal with no reason is a vague error
setup: cc -pthread -o prog "$SCENARIO_DIR/ulimit.c"
command: ./prog careless $RESOURCE
faults:
  - resource-limit: {resource: $RESOURCE}
expect: vague-error
matrix: {RESOURCE: [locked-memory, open-files, processes]}
---
name: a large array on the stack crashes
setup: cc -pthread -o prog "$SCENARIO_DIR/ulimit.c"
command: ./prog careless stack
faults:
  - resource-limit: {resource: stack}
expect: {outcome: crash, signal: SIGSEGV}
---
name: a long file ends the program
setup: cc -pthread -o prog "$SCENARIO_DIR/ulimit.c"
command: ./prog careless file-size
faults:
  - resource-limit: {resource: file-size}
expect: {outcome: crash, signal: SIGXFSZ}
---
name: comparing the need with the limit gives a clear error
setup: cc -pthread -o prog "$SCENARIO_DIR/ulimit.c"
command: ./prog careful $RESOURCE
faults:
  - resource-limit: {resource: $RESOURCE}
expect: clear-error
matrix: {RESOURCE: [locked-memory, open-files, processes, stack, file-size]}
---
name: keeping within the limit is a recovery
setup: cc -pthread -o prog "$SCENARIO_DIR/ulimit.c"
command: ./prog adapts $RESOURCE
faults:
  - resource-limit: {resource: $RESOURCE}
expect: recovered
matrix: {RESOURCE: [locked-memory, open-files, processes, stack, file-size]}
---
name: the virtual GPU's threads are not the job's
tags: [virtual-only]
requires: [{gpu: virtual}]
setup: nvcc -o prog "$SCENARIO_DIR/../gpu/runtime.cu"
command: [./prog, "0", plain]
faults:
  - resource-limit: {resource: processes, limit: 1}
expect: not-triggered
