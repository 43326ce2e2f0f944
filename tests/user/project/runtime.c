/* Needs the embedded runtime library, where solver.c needs the embedded drivers. */
#include <cuda_runtime_api.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv) {
  cudaError_t status = cudaSetDevice(atoi(argv[argc - 1]));
  if (status) fprintf(stderr, "error: %s\n", cudaGetErrorString(status));
  return status != cudaSuccess;
}
