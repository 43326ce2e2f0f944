// Vector and matrix operations in double precision. Any whole number of warps makes a block.

static __device__ unsigned thread_index() { return blockIdx.x * blockDim.x + threadIdx.x; }

// y = A x, with A in compressed sparse rows.
extern "C" __global__ void multiply(unsigned n, const unsigned *starts, const unsigned *columns,
                                    const double *values, const double *x, double *y,
                                    unsigned long long *progress) {
  unsigned row = thread_index();
  if (row >= n) return;
  double sum = 0;
  for (unsigned k = starts[row], end = starts[row + 1]; k < end; k++)
    sum += values[k] * x[columns[k]];
  y[row] = sum;
  if (progress && row == n - 1) atomicAdd(progress, 1ULL);
}

// y = a x + b y
extern "C" __global__ void combine(unsigned n, double a, const double *x, double b, double *y) {
  unsigned i = thread_index();
  if (i < n) y[i] = a * x[i] + b * y[i];
}

// y = x / d, element by element.
extern "C" __global__ void divide(unsigned n, const double *x, const double *d, double *y) {
  unsigned i = thread_index();
  if (i < n) y[i] = x[i] / d[i];
}

// Each of `warps` warps leaves its share of x . y in `sums`. With no atomics, the order of
// addition depends neither on the schedule nor on the block size, so runs repeat exactly.
extern "C" __global__ void dot(unsigned n, const double *x, const double *y, unsigned warps,
                               double *sums) {
  unsigned thread = thread_index();
  if (thread / 32 >= warps) return;
  double sum = 0;
  for (unsigned i = thread; i < n; i += 32 * warps) sum += x[i] * y[i];
  for (int offset = 16; offset > 0; offset /= 2) sum += __shfl_down_sync(~0u, sum, offset);
  if (thread % 32 == 0) sums[thread / 32] = sum;
}
