"""An elementwise kernel, a raw one, a sum and a sort, with CuPy."""

import cupy as cp
import numpy as np

COUNT = 5000
SCATTER = """
extern "C" __global__ void scatter(long long *out, int count) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) out[i] = i * 37 % count;
}
"""

values = cp.empty(COUNT, cp.int64)
cp.RawKernel(SCATTER, "scatter")((40,), (128,), (values, np.int32(COUNT)))
square = cp.ElementwiseKernel("T x", "T y", "y = x * x", "square")
print("sum of squares", square(values).sum())
print("sorted", np.array_equal(cp.sort(values).get(), np.arange(COUNT)))
