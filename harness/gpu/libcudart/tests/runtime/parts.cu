// With other_part.cu, a program whose device code is compiled separately.
#include <cstdio>

extern __device__ int offset;
__device__ int shifted(int value);
static __device__ __noinline__ int local(int value) { return value * 2; }

__global__ void show() { printf("%d\n", shifted(local(10)) + offset); }

int main() {
  show<<<1, 1>>>();
  return cudaDeviceSynchronize();
}
