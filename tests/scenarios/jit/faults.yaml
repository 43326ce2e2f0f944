# The compilers keep their PTX, or the controls would fail, and faults still reach them.
name: jit/missing-nvcc
files: [fill.cu]
setup: cc -o load "$SCENARIO_DIR/load.c" -I"$CUDA_HOME/include" -lcuda
command: nvcc --cubin -arch=native fill.cu && ./load fill.cubin
faults: [missing-nvcc]
expect: { outcome: vague-error, message: "nvcc: " }
---
name: jit/host-compiler
files: [fill.cu]
setup: cc -o load "$SCENARIO_DIR/load.c" -I"$CUDA_HOME/include" -lcuda
command: nvcc --cubin -arch=native fill.cu && ./load fill.cubin
faults: [host-compiler]
expect: clear-error
---
name: jit/no-room-for-the-ptx
about: The cubin itself fits.
files: [fill.cu]
setup:
  - cc -o load "$SCENARIO_DIR/load.c" -I"$CUDA_HOME/include" -lcuda
  - nvcc -ptx fill.cu && seq -f '// %g' 100000 >> fill.ptx
command: ptxas -arch=sm_86 fill.ptx -o fill.cubin && ./load fill.cubin
faults: [{ disk-full: { free: 64KiB } }]
expect: { outcome: clear-error, message: [ptxas, No space left] }
---
name: jit/nvrtc
matrix: { STATE: [missing, old] }
files: [fill.cu]
setup:
  - cc -o load "$SCENARIO_DIR/load.c" -I"$CUDA_HOME/include" -lcuda
  - cc -o nvrtc "$SCENARIO_DIR/nvrtc.c" -I"$CUDA_HOME/include" -L"$CUDA_HOME/lib64" -Wl,--disable-new-dtags,-rpath,"$CUDA_HOME/lib64" -lnvrtc
command: ./nvrtc fill.cu fill.cubin -arch=sm_86 && ./load fill.cubin
faults: [{ library-version: { library: libnvrtc, state: $STATE } }]
expect: { outcome: clear-error, matches: "libnvrtc.so.13(: cannot open|. not found)" }
