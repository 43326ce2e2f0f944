// Usage: cases KERNELS CASE…, where KERNELS is kernels.cu in any form that the driver loads.
#define CUDA_ENABLE_DEPRECATED
#include "portable.h"
#include "virtual.h"

int main(int, char** arguments) {
  kernels_path = arguments[1];
  return run_cases(arguments + 2);
}
