name: a failed step is vague
setup: cc -o prog "$SCENARIO_DIR/tool.c"
command: ./prog careless sort /dev/null
faults:
  - missing-tool: {name: sort}
expect: vague-error
---
name: naming the tool is clear
setup: cc -o prog "$SCENARIO_DIR/tool.c"
command: ./prog careful sort /dev/null
faults:
  - missing-tool: {name: sort}
expect: clear-error
---
name: a cached result needs no tool
setup: cc -o prog "$SCENARIO_DIR/tool.c"
command: ./prog cached sort /dev/null
faults:
  - missing-tool: {name: sort}
expect: not-triggered
