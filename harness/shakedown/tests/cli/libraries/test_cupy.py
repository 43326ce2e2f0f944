"""Holds CuPy, as PyPI ships it, to NumPy."""

from typing import Any

import cupy as cp
import numpy as np
import pytest
from device import assert_close, random


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64, np.complex64])
def test_matmul(dtype: Any) -> None:
    a, b = random(dtype, 30, 20), random(dtype, 20, 10)
    assert_close(
        (cp.asarray(a) @ cp.asarray(b)).get(), a.astype(np.result_type(a, float)) @ b
    )


def test_batched_matmul() -> None:
    a, b = random(np.float32, 3, 8, 6), random(np.float32, 3, 6, 4)
    assert_close((cp.asarray(a) @ cp.asarray(b)).get(), a @ b)


@pytest.mark.parametrize(
    ("name", "dtype"),
    [
        ("fft", np.complex64),
        ("ifft2", np.complex128),
        ("rfftn", np.float32),
        ("irfft", np.complex128),
    ],
)
def test_fft(name: str, dtype: Any) -> None:
    x = random(dtype, 4, 6, 10)
    assert_close(getattr(cp.fft, name)(cp.asarray(x)).get(), getattr(np.fft, name)(x))
