// Kernels that print or trap. Each takes a pointer and a number.
#include <assert.h>
#include <stdio.h>

#define KERNEL(name) extern "C" __global__ void name(int *data, long n)
#define RANK (blockIdx.x * blockDim.x + threadIdx.x)

__device__ void put(int *data, long at) {
  data[at] = 1;  // the store
}

KERNEL(fill) {
  put(data, RANK + n);  // its caller
}

KERNEL(read_wide) { *data = *(long *)((char *)data + n) >> 20; }
KERNEL(count) { atomicAdd(data + n, 1); }

KERNEL(read_shared) {
  __shared__ volatile int cells[8];
  *data = cells[n];
}

KERNEL(read_local) {
  volatile int cells[8];
  cells[*data] = 1;
  *data = cells[n];
}

__device__ __noinline__ int deeper(long n) { return n == 0 ? 0 : deeper(n - 1) * 3 ^ int(n); }

KERNEL(recurse) { *data = deeper(n); }
KERNEL(call_number) { ((void (*)())n)(); }
KERNEL(free_number) { free((void *)n); }
KERNEL(insist) { assert(RANK != n); }
KERNEL(give_up) { if (RANK == n) __trap(); }
KERNEL(wait_for_ever) { while (*(volatile int *)data == 0) {} }

KERNEL(split_barrier) {
  if (threadIdx.x < 32) asm volatile("bar.sync 1;");
  else asm volatile("bar.sync 2;");
}

KERNEL(sample) { if (n) *data = tex3D<int>(n, 0, 0, 0); }

KERNEL(report) {
  char word[] = {'l', char('a' + n), 0};
  printf("%d|%5.2f|%-4s|%.2s|%c|%#llx|%+hd|%*u|%e|100%%\n", -int(RANK), 0.125f * n, word, "global", 'x', -1ll, short(-n), 3, 7u, 1e10);
}
