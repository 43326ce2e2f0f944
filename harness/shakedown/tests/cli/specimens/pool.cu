// It divides a pool into pages that it sizes by the device, as allocators for kernels do.
#include <cstdio>
#include <cstring>

namespace pool {
template <class T> __global__ void place(size_t* slot, size_t pages) { *slot = 4096 / pages; }
template <class T> __global__ void fill(T* base, size_t* slot) { base[*slot] = 1; }
}

int main(int, char** argv) {
  size_t free, total, *slot;
  float* base;
  cudaMemGetInfo(&free, &total);
  if (!strcmp(argv[1], "asks") && free < 1 << 30) return puts("error: not enough GPU memory"), 1;
  if (!strcmp(argv[1], "takes")) return cudaMalloc(&base, 1 << 30) != cudaSuccess;
  cudaMalloc(&slot, sizeof *slot);
  cudaMalloc(&base, free / 10 * 9);
  pool::place<float><<<1, 1>>>(slot, free >> 31);
  pool::fill<<<1, 1>>>(base, slot);
  return cudaDeviceSynchronize() != cudaSuccess;
}
