"""Squares numbers and sums them in shared memory, with Numba."""

import numpy as np
from numba import cuda, int64

THREADS = 128


@cuda.jit
def sum_of_squares(values: np.ndarray, total: np.ndarray) -> None:
    squares = cuda.shared.array(THREADS, int64)
    thread, index = cuda.threadIdx.x, cuda.grid(1)
    squares[thread] = values[index] ** 2 if index < values.size else 0
    width = THREADS // 2
    while width:
        cuda.syncthreads()
        if thread < width:
            squares[thread] += squares[thread + width]
        width //= 2
    if thread == 0:
        cuda.atomic.add(total, 0, squares[0])


total = cuda.to_device(np.zeros(1, np.int64))
sum_of_squares[8, THREADS](cuda.to_device(np.arange(1000)), total)
print("sum of squares", total.copy_to_host()[0])
