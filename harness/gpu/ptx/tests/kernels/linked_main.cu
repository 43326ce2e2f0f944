// With linked_library.cu, a program whose device code is compiled separately.
// nvcc: -rdc=true linked_library.cu
#include "program.cuh"

#ifdef __CUDACC__
extern __constant__ int offsets[2];
extern __shared__ int staging[64];
extern __device__ int (*callback)(int);
__device__ int from_library(int thread);

// Both units define these two: the first weakly, and the second each for itself.
template <class T> __device__ __noinline__ T doubled(T value) { return 2 * value; }
static __device__ __noinline__ int own() { return 1; }

KERNEL linked(int *out) {
  staging[threadIdx.x] = threadIdx.x;
  __syncthreads();
  out[threadIdx.x] = own() + from_library(threadIdx.x) + doubled(offsets[1]) + callback(3);
}
#endif

static void run() {
  int *out = allocate<int>(64);
  LAUNCH(linked, line(1, 64), out);
  for (int i = 0; i < 64; ++i) CHECK(out[i] == 1 + (1000 + 2 * (63 - i)) + 40 + 6, "thread %d has %d", i, out[i]);
}
