__constant__ int offsets[2] = {10, 20};
__shared__ int staging[64];

template <class T> __device__ __noinline__ T doubled(T value) { return 2 * value; }
static __device__ __noinline__ int own() { return 1000; }

__device__ int (*callback)(int) = doubled<int>;
__device__ int from_library(int thread) { return own() + doubled(staging[63 - thread]); }
