#ifndef WITHOUT_KERNEL
__device__ unsigned value(unsigned i);

extern "C" __global__ void fill(unsigned *out, unsigned n) {
  unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) out[i] = value(i);
}
#endif

#ifndef WITHOUT_FUNCTION
__device__ unsigned value(unsigned i) { return 3 * i; }
#endif
