name: an unchecked dlopen crashes
setup: cc -o prog "$SCENARIO_DIR/plugin.c" -ldl && cc -shared -fPIC -DPLUGIN -o plugin.so "$SCENARIO_DIR/plugin.c"
command: ./prog careless
faults:
  - noexec-dir
expect: {outcome: crash, signal: SIGSEGV}
---
name: the loader's words alone are vague
setup: cc -o prog "$SCENARIO_DIR/plugin.c" -ldl && cc -shared -fPIC -DPLUGIN -o plugin.so "$SCENARIO_DIR/plugin.c"
command: ./prog terse
faults:
  - noexec-dir
expect: vague-error
---
name: naming the mount option is a clear error
setup: cc -o prog "$SCENARIO_DIR/plugin.c" -ldl && cc -shared -fPIC -DPLUGIN -o plugin.so "$SCENARIO_DIR/plugin.c"
command: ./prog careful
faults:
  - noexec-dir
expect: clear-error
---
name: loading from another folder is a recovery
setup: cc -o prog "$SCENARIO_DIR/plugin.c" -ldl && cc -shared -fPIC -DPLUGIN -o plugin.so "$SCENARIO_DIR/plugin.c"
command: ./prog adapts
faults:
  - noexec-dir
expect: recovered
