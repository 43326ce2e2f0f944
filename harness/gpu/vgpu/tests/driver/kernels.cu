#include <cassert>
#include <cstdio>

__device__ int counter = 40;
#ifdef NO_MANAGED_VARIABLE
__device__ int shared_counter = 7;
#else
__managed__ int shared_counter = 7;
#endif

extern "C" {
__global__ void empty() {}
__global__ void add(int* values, int by) { values[blockIdx.x * blockDim.x + threadIdx.x] += by; }
__global__ void count() { counter++, shared_counter++; }
__global__ void __launch_bounds__(64) bounded() {}
__global__ void greet() { printf("device %d\n", 2); }
__global__ void insist(int value) { assert(value == 1); }

// Says that it has started, and answers what the host then sends.
__global__ void converse(volatile int* box) {
  box[0] = 1;
  __threadfence_system();
  while (box[1] == 0) {}
  box[2] = box[1] + 1;
}

__global__ void use_heap(int* result, size_t bytes) {
  int* block = (int*)malloc(bytes);
  *result = block != nullptr;
  if (block) *(volatile int*)block = 1;
  free(block);
}
}
