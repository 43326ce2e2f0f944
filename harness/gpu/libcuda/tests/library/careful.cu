// Prints an allocation's error as its text alone: the driver's, or else the runtime's.
#include <cuda.h>

#include <cstdio>

int main() {
  CUdeviceptr address;
  if (cudaSetDevice(0)) return 2;
  CUresult status = cuMemAlloc(&address, 4);
  if (status == CUDA_SUCCESS) return 0;
  const char* text;
  if (cuGetErrorString(status, &text)) text = cudaGetErrorString((cudaError_t)status);
  fprintf(stderr, "error: %s\n", text);
  return 1;
}
