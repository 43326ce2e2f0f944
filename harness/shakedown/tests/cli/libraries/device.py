"""Device memory and calls through ctypes, for the tests of the libraries."""

import ctypes
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

Array = NDArray[Any]
RUNTIME = ctypes.CDLL("libcudart.so.13")
RANDOM = np.random.default_rng(1)
INFERRED_DIRECTION = 4

# These are the values of `cudaDataType`. NumPy has no bfloat16, so that is held as uint16.
CODES = {
    "float32": 0,
    "float64": 1,
    "float16": 2,
    "int8": 3,
    "complex64": 4,
    "complex128": 5,
    "int32": 10,
    "uint16": 14,
}


class Device:
    """A copy of an array in an allocation of just its size, with its columns consecutive."""

    def __init__(self, array: Array) -> None:
        self.host = np.array(array, order="F")
        self.pointer = ctypes.c_void_p()
        succeed(
            RUNTIME.cudaMalloc, ctypes.byref(self.pointer), max(self.host.nbytes, 1)
        )
        succeed(
            RUNTIME.cudaMemcpy, self, self.host, self.host.nbytes, INFERRED_DIRECTION
        )

    def get(self) -> Array:
        result = np.empty_like(self.host)
        succeed(RUNTIME.cudaMemcpy, result, self, result.nbytes, INFERRED_DIRECTION)
        return result


def call(function: Any, *arguments: Any) -> int:
    """Passes arrays by address, and integers in 64 bits, which also serves where 32 are taken."""

    def convert(argument: Any) -> Any:
        if isinstance(argument, Device):
            return argument.pointer
        if isinstance(argument, np.ndarray):
            return ctypes.c_void_p(argument.ctypes.data)
        return ctypes.c_int64(argument) if isinstance(argument, int) else argument

    return int(function(*map(convert, arguments)))


def succeed(function: Any, *arguments: Any) -> None:
    assert call(function, *arguments) == 0, function.__name__


def made_by(function: Any, *arguments: Any) -> int:
    """Returns the handle that a call writes through its first argument."""
    handle = np.zeros(1, np.int64)
    succeed(function, handle, *arguments)
    return int(handle[0])


def random(dtype: DTypeLike, *shape: int) -> Array:
    values = RANDOM.standard_normal(shape)
    if np.dtype(dtype).kind == "c":
        return (values + 1j * RANDOM.standard_normal(shape)).astype(dtype)
    return (values * 20 if np.dtype(dtype).kind == "i" else values).astype(dtype)


def assert_close(actual: Array, expected: Any) -> None:
    """Allows a few roundings, in the type of `actual`, of the largest value."""
    assert np.isfinite(expected).all()
    precision = 0 if actual.dtype.kind == "i" else np.finfo(actual.dtype).eps
    roundings = 2 if actual.dtype == np.float16 else 50
    allowed = roundings * float(precision) * float(np.abs(expected).max(initial=1))
    np.testing.assert_allclose(actual, expected, rtol=0, atol=allowed)
