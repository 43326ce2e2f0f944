"""Finds a GPU, and writes a result. With CARELESS=1 it drops its checks."""

import ctypes
import os
import sys
from pathlib import Path


def solve() -> None:
    cuda = ctypes.CDLL("libcuda.so.1")
    if status := cuda.cuInit(0):
        reason = ctypes.c_char_p(b"unknown error")
        cuda.cuGetErrorString(status, ctypes.byref(reason))
        raise OSError(f"cannot start CUDA: {(reason.value or b'').decode()}")
    Path("x.mtx").write_text("42\n")


if __name__ == "__main__":
    try:
        solve()
    except OSError as error:
        if "CARELESS" in os.environ:
            raise
        sys.exit(f"error: {error}")
