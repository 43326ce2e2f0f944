"""Holds NVML against the driver, through NVIDIA's own bindings, and exits if the card is unfit."""

import os
import sys

import pynvml as nvml
from cuda.bindings import driver


def checked(result: tuple) -> tuple:
    assert result[0] == driver.CUresult.CUDA_SUCCESS, result
    return result[1:]


def probe_and_fork() -> None:
    """Frameworks count devices through NVML, so that a child can still start the driver."""
    os.environ["CUDA_VISIBLE_DEVICES"] = ""
    nvml.nvmlInit()
    assert nvml.nvmlDeviceGetCount() == 2
    os.environ["CUDA_VISIBLE_DEVICES"] = "1"
    nvml.nvmlDeviceGetMemoryInfo(nvml.nvmlDeviceGetHandleByIndex(1))
    if os.fork() == 0:
        os._exit(int(driver.cuInit(0)[0]))
    assert os.wait()[1] == 0


def agreed_card() -> object:
    checked(driver.cuInit(0))
    (device,) = checked(driver.cuDeviceGet(0))
    (address,) = checked(driver.cuDeviceGetPCIBusId(16, device))
    card = nvml.nvmlDeviceGetHandleByPciBusId(address.split(b"\0")[0])
    assert nvml.nvmlDeviceGetIndex(card) == 1
    assert nvml.nvmlDeviceGetPciInfo(card).busId == "00000000:02:00.0"
    (uuid,) = checked(driver.cuDeviceGetUuid(device))
    assert nvml.nvmlDeviceGetUUID(card).replace("-", "") == "GPU" + uuid.bytes.hex()
    assert (nvml.nvmlSystemGetCudaDriverVersion(),) == checked(
        driver.cuDriverGetVersion()
    )
    mode = driver.CUdevice_attribute.CU_DEVICE_ATTRIBUTE_COMPUTE_MODE
    assert (nvml.nvmlDeviceGetComputeMode(card),) == checked(
        driver.cuDeviceGetAttribute(mode, device)
    )
    return card


def compare_memory(card: object) -> None:
    (context,) = checked(driver.cuDevicePrimaryCtxRetain(0))
    checked(driver.cuCtxSetCurrent(context))
    checked(driver.cuMemAlloc(1 << 20))
    expected = checked(driver.cuMemGetInfo())
    checked(driver.cuCtxPopCurrent())
    for version in [None, nvml.nvmlMemory_v2]:
        memory = nvml.nvmlDeviceGetMemoryInfo(card, version)
        assert (memory.free, memory.total) == expected
    own = nvml.nvmlDeviceGetComputeRunningProcesses(card)[-1]
    assert (own.pid, own.usedGpuMemory) == (os.getpid(), 1 << 20)


try:
    probe_and_fork()
except nvml.NVMLError as error:
    sys.exit(f"error: NVML: {error}")
card = agreed_card()
if nvml.nvmlSystemGetCudaDriverVersion() < 12000:
    sys.exit(f"error: driver {nvml.nvmlSystemGetDriverVersion()} is too old")
if nvml.nvmlDeviceGetComputeMode(card) == nvml.NVML_COMPUTEMODE_EXCLUSIVE_PROCESS:
    (holder,) = nvml.nvmlDeviceGetComputeRunningProcesses(card)
    sys.exit(f"error: the GPU is in use by process {holder.pid}")
compare_memory(card)
if nvml.nvmlDeviceGetMemoryInfo(card).free < 1 << 30:
    sys.exit("error: not enough GPU memory")
nvml.nvmlShutdown()
