__device__ int offset = 100;

// The other part has a function of this name too.
static __device__ __noinline__ int local(int value) { return value + 1; }

__device__ int shifted(int value) { return local(value) + offset; }
