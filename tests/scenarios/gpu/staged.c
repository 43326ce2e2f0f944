/* Launches 256 threads a block in the deprecated way, where the function keeps the block's shape. */
#include "specimen.h"

int main(void) {
  CUfunction fill = start();
  CUdeviceptr out;
  MUST(cuMemAlloc(&out, 4 * 256));
  MUST(cuParamSetv(fill, 0, &out, sizeof out));
  MUST(cuParamSeti(fill, sizeof out, 256));
  MUST(cuParamSetSize(fill, sizeof out + 4));
  MUST(cuFuncSetBlockShape(fill, 64, 2, 2));
  MUST(cuLaunchGrid(fill, 1, 1));
  MUST(cuCtxSynchronize());
}
