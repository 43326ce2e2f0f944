"""Launches a kernel through NVIDIA's Python packages. Usage: bindings.py KERNELS.ptx"""

import ctypes
import sys
from pathlib import Path

import numpy as np
from cuda.bindings import driver
from cuda.core import Device, LaunchConfig, ObjectCode, launch

PTX = Path(sys.argv[1]).read_bytes()


def checked(outcome):
    status, *values = outcome
    assert status == driver.CUresult.CUDA_SUCCESS, status
    return values[0] if values else None


def round_trip(address, run):
    values = np.arange(64, dtype=np.int32)
    checked(driver.cuMemcpyHtoD(address, values, values.nbytes))
    run()
    checked(driver.cuMemcpyDtoH(values, address, values.nbytes))
    return values.sum()


def with_bindings():
    checked(driver.cuInit(0))
    context = checked(driver.cuCtxCreate(None, 0, checked(driver.cuDeviceGet(0))))
    module = checked(driver.cuModuleLoadData(PTX + b"\0"))
    add = checked(driver.cuModuleGetFunction(module, b"add"))
    address = checked(driver.cuMemAlloc(256))
    arguments = ((address, 1), (None, ctypes.c_int))

    def run():
        checked(driver.cuLaunchKernel(add, 2, 1, 1, 32, 1, 1, 0, 0, arguments, 0))

    total = round_trip(address, run)
    checked(driver.cuCtxDestroy(context))
    return total


def with_core():
    device = Device()
    device.set_current()
    stream = device.create_stream()
    add = ObjectCode.from_ptx(PTX).get_kernel("add")
    buffer = device.allocate(256, stream=stream)
    stream.sync()

    def run():
        launch(stream, LaunchConfig(grid=2, block=32), add, buffer, np.int32(2))
        stream.sync()

    total = round_trip(buffer.handle, run)
    buffer.close(stream)
    return total


print("cuda-bindings", with_bindings())
print("cuda-core", with_core())
