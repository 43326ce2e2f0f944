name: an unchecked dlopen crashes
setup: cc -o prog "$SCENARIO_DIR/node.c" -ldl
command: ./prog careless library
faults:
  - library-version: {library: libstdc++}
expect: {outcome: crash, signal: SIGSEGV}
---
name: dlerror is clear
setup: cc -o prog "$SCENARIO_DIR/node.c" -ldl
command: ./prog careful library
faults:
  - library-version: {library: libgcc_s, state: $STATE}
matrix: {STATE: [missing, old]}
expect: clear-error
---
name: doing without it is a recovery
setup: cc -o prog "$SCENARIO_DIR/node.c" -ldl
command: ./prog adapts library
faults:
  - library-version: {library: libstdc++}
expect: recovered
---
name: a library that is not loaded is not missed
setup: cc -o prog "$SCENARIO_DIR/node.c" -ldl
command: ./prog careless nothing
faults:
  - library-version: {library: libstdc++}
expect: not-triggered
---
name: the real loader says that it is missing
setup: cc -o prog "$SCENARIO_DIR/node.c" -ldl -Wl,--no-as-needed -lm
command: ./prog careless nothing
faults:
  - library-version: {library: libm.so.6}
expect: {outcome: clear-error, message: "error while loading shared libraries: libm.so.6"}
---
name: the real loader says that it is too old
setup: cc -o prog "$SCENARIO_DIR/node.c" -ldl
command: ./prog careless nothing
faults:
  - library-version: {library: libc, state: old}
expect: {outcome: clear-error, matches: "version `GLIBC_[0-9.]+' not found"}
