"""A kernel from source, an array expression and a sum, with PyCUDA."""

# mypy: disable-error-code="import-not-found"

import numpy as np
import pycuda.autoinit  # noqa: F401
from pycuda import gpuarray
from pycuda.compiler import SourceModule

FILL = """
__global__ void fill(long long *out, int count) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) out[i] = i;
}
"""

values = gpuarray.empty(1000, np.int64)
SourceModule(FILL).get_function("fill")(
    values, np.int32(1000), block=(128, 1, 1), grid=(8, 1)
)
print("sum of squares", gpuarray.sum(values * values).get())
