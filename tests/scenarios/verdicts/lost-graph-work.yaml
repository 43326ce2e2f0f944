name: a refused node or update is lost work
setup: nvcc -o prog "$SCENARIO_DIR/unchecked_graph.cu"
command: ./prog
matrix: {CALL: [cuGraphAddKernelNode, cuGraphExecKernelNodeSetParams]}
faults: [{cuda-error: {call: $CALL, code: 2}}]
expect: wrong-result
---
name: a node without code for the device is lost work
setup: nvcc -o prog "$SCENARIO_DIR/unchecked_graph.cu"
command: ./prog
faults: [no-kernel-image]
expect: wrong-result
