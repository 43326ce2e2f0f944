/* Opens a device through the runtime: `choose ORDINAL|any|unshared|last-only`. */
#include <cuda_runtime_api.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void must(cudaError_t status) {
  if (status == cudaSuccess) return;
  fprintf(stderr, "error: %s\n", cudaGetErrorString(status));
  exit(1);
}

int main(int argc, char **argv) {
  int count, mode, device = 0;
  void *memory;
  must(cudaGetDeviceCount(&count));
  if (!strcmp(argv[1], "unshared")) {
    do must(cudaDeviceGetAttribute(&mode, cudaDevAttrComputeMode, device));
    while (mode != cudaComputeModeDefault && ++device < count);
    must(cudaSetDevice(device));
  } else if (!strcmp(argv[1], "last-only")) {
    must(cudaSetValidDevices((int[]){count - 1}, 1));
  } else if (strcmp(argv[1], "any")) {
    must(cudaSetDevice(atoi(argv[1])));
  }
  must(cudaMalloc(&memory, 4));
  puts("done");
}
