"""Holds the driver, NVML and nvidia-smi to the names in CUDA_VISIBLE_DEVICES, for cards 2 and 0."""

import os
import subprocess

import pynvml as nvml
from cuda.bindings import driver

names = os.environ["CUDA_VISIBLE_DEVICES"].split(",")
listed = subprocess.check_output(["nvidia-smi", "-L"], text=True)
nvml.nvmlInit()
assert driver.cuInit(0)[0] == 0
assert driver.cuDeviceGetCount()[1] == len(names) == 2

for ordinal, (name, index) in enumerate(zip(names, [2, 0])):
    card = device = nvml.nvmlDeviceGetHandleByIndex(index)
    is_instance = name.startswith("MIG-")
    if is_instance:
        assert nvml.nvmlDeviceGetMigMode(card) == [1, 1]
        device = nvml.nvmlDeviceGetMigDeviceHandleByIndex(card, 0)
        parent = nvml.nvmlDeviceGetDeviceHandleFromMigDeviceHandle(device)
        assert nvml.nvmlDeviceGetUUID(parent) == nvml.nvmlDeviceGetUUID(card) != name
    uuid = nvml.nvmlDeviceGetUUID(device)
    assert name in (str(index), uuid)
    assert f"(UUID: {uuid})" in listed
    assert uuid[4:].replace("-", "") == driver.cuDeviceGetUuid(ordinal)[1].bytes.hex()
    found = nvml.nvmlDeviceGetHandleByUUID(uuid)
    assert nvml.nvmlDeviceIsMigDeviceHandle(found).value == is_instance
    total = nvml.nvmlDeviceGetMemoryInfo(found).total
    assert total == driver.cuDeviceTotalMem(ordinal)[1]
    assert driver.cuDeviceCanAccessPeer(ordinal, 1 - ordinal)[1] != is_instance
