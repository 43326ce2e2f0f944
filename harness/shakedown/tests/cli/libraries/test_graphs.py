"""The libraries' work in a captured graph."""

import ctypes

import numpy as np
from device import RUNTIME, Device, assert_close, made_by, random, succeed

CUBLAS, CUFFT = ctypes.CDLL("libcublas.so.13"), ctypes.CDLL("libcufft.so.12")
GLOBAL_MODE, Z2Z, FORWARD = 0, 0x69, -1


def test_captured_work_runs_at_each_launch_and_not_before() -> None:
    stream, handle = made_by(RUNTIME.cudaStreamCreate), made_by(CUBLAS.cublasCreate_v2)
    plan = made_by(CUFFT.cufftPlan1d, 4, Z2Z, 4)
    succeed(CUBLAS.cublasSetStream_v2, handle, stream)
    succeed(CUFFT.cufftSetStream, plan, stream)
    a, c, scalars = random(complex, 4, 4), random(complex, 4, 4), np.ones(1, complex)
    given, result, graph = Device(a), Device(c), np.zeros(1, np.int64)

    succeed(RUNTIME.cudaStreamBeginCapture, stream, GLOBAL_MODE)
    operands = [scalars, given, 4, given, 4, scalars, result, 4]
    succeed(CUBLAS.cublasZgemm_v2, handle, 0, 0, 4, 4, 4, *operands)
    succeed(CUFFT.cufftExecZ2Z, plan, result, result, FORWARD)
    succeed(RUNTIME.cudaStreamEndCapture, stream, graph)
    scalars[0] = np.nan
    assert_close(result.get(), c)

    executable = made_by(RUNTIME.cudaGraphInstantiate, int(graph[0]), 0)
    for _ in range(2):
        succeed(RUNTIME.cudaGraphLaunch, executable, stream)
        c = np.fft.fft(a @ a + c, axis=0)
        assert_close(result.get(), c)
