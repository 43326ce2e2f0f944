// A program, or a library, that uses the GPU from a constructor and from `main`. It reports each
// error and goes on, to exit with 0.
#include <cstdio>

__global__ void square(int *value) { *value *= *value; }

// The name is like the runtime's own, but this function must stay as it is.
extern "C" __attribute__((visibility("hidden"))) void cudaReport(cudaError_t status) {
  if (status != cudaSuccess) fprintf(stderr, "error: %s\n", cudaGetErrorString(status));
}

static int squared(int value) {
  int *copy = nullptr;
  cudaReport(cudaMalloc(&copy, sizeof value));
  cudaMemcpy(copy, &value, sizeof value, cudaMemcpyHostToDevice);
  square<<<1, 1>>>(copy);
  cudaMemcpy(&value, copy, sizeof value, cudaMemcpyDeviceToHost);
  return value;
}

static int early = squared(3);

extern "C" int squares() {
  printf("%d %d\n", early, squared(7));
  return 0;
}

#ifndef LIBRARY
int main() { return squares(); }
#endif
