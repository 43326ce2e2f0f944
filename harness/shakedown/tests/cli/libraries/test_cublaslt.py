"""Holds cuBLASLt to NumPy."""

import ctypes
from typing import Any

import numpy as np
import pytest
from device import CODES, Array, Device, assert_close, call, made_by, random, succeed

LT = ctypes.CDLL("libcublasLt.so.13")
HANDLE = made_by(LT.cublasLtCreate)
COMPUTE_32F, INVALID_VALUE = 68, 7
ORDER, BATCH_COUNT, BATCH_STRIDE = 1, 5, 6
POINTER_MODE, TRANSA, EPILOGUE, BIAS_POINTER = 2, 3, 7, 8
M, N, K = 5, 4, 6


def set_all(setter: Any, descriptor: int, attributes: dict[int, Any]) -> int:
    for attribute, value in attributes.items():
        succeed(setter, descriptor, attribute, np.array([value]), value.nbytes)
    return descriptor


def layout(
    array: Array, leading: int = 0, attributes: dict[int, Any] | None = None
) -> int:
    rows, columns = array.shape[:2]
    made = made_by(
        LT.cublasLtMatrixLayoutCreate,
        CODES[array.dtype.name],
        rows,
        columns,
        leading or rows,
    )
    return set_all(LT.cublasLtMatrixLayoutSetAttribute, made, attributes or {})


def operation(attributes: dict[int, Any]) -> int:
    made = made_by(LT.cublasLtMatmulDescCreate, COMPUTE_32F, CODES["float32"])
    return set_all(LT.cublasLtMatmulDescSetAttribute, made, attributes)


def multiply(
    matmul: int, scalars: Any, arrays: list[Array], layouts: list[int]
) -> Array:
    """Returns D, which starts as a copy of C."""
    a, b, c, d = map(Device, [*arrays, arrays[2]])
    la, lb, lc = layouts
    choices, found, preference = (
        np.zeros(96, np.uint8),
        np.zeros(1, np.int32),
        made_by(LT.cublasLtMatmulPreferenceCreate),
    )
    succeed(
        LT.cublasLtMatmulAlgoGetHeuristic,
        HANDLE,
        matmul,
        la,
        lb,
        lc,
        lc,
        preference,
        1,
        choices,
        found,
    )
    assert found == 1
    succeed(
        LT.cublasLtMatmul,
        HANDLE,
        matmul,
        scalars[0],
        a,
        la,
        b,
        lb,
        scalars[1],
        c,
        lc,
        d,
        lc,
        choices,
        None,
        0,
        None,
    )
    np.testing.assert_array_equal(c.get(), arrays[2])
    return d.get()


@pytest.mark.parametrize("dtype", [np.float32, np.float16])
@pytest.mark.parametrize("epilogue", [1, 2, 4, 6, 32, 36])
def test_epilogues(dtype: Any, epilogue: int) -> None:
    a, b, c, bias = (
        random(dtype, K, M),
        random(dtype, K, N),
        random(dtype, M, N),
        random(dtype, M, 1),
    )
    attributes = {
        TRANSA: np.int32(1),
        EPILOGUE: np.int32(epilogue),
        BIAS_POINTER: np.uint64(Device(bias).pointer.value or 0),
    }
    alpha, beta = random(np.float32, 2, 1)
    x = alpha * (a.T.astype(float) @ b) + beta * c + (bias if epilogue & 4 else 0)
    gelu = x / 2 * (1 + np.tanh(np.sqrt(2 / np.pi) * (x + 0.044715 * x**3)))
    expected = {2: np.maximum(x, 0), 32: gelu}.get(epilogue & ~4, x)
    assert_close(
        multiply(
            operation(attributes), [alpha, beta], [a, b, c], [*map(layout, [a, b, c])]
        ),
        expected,
    )


def test_rows_in_order_with_scalars_on_the_device() -> None:
    a, b, c = (
        random(np.float32, M, K),
        random(np.float32, K, N),
        random(np.float32, M, N),
    )
    layouts = [layout(it, it.shape[1], {ORDER: np.int32(1)}) for it in (a, b, c)]
    scalars = [Device(np.float32([2])), Device(np.float32([3]))]
    d = multiply(
        operation({POINTER_MODE: np.int32(1)}), scalars, [a.T, b.T, c.T], layouts
    )
    assert_close(d.T, 2 * a @ b + 3 * c)


def test_a_batch() -> None:
    arrays = [random(np.float32, *shape, 3) for shape in [(M, K), (K, N), (M, N)]]
    layouts = [
        layout(it, 0, {BATCH_COUNT: np.int32(3), BATCH_STRIDE: np.int64(it.size // 3)})
        for it in arrays
    ]
    d = multiply(operation({}), np.float32([[1], [0]]), arrays, layouts)
    assert_close(d, np.einsum("mki,kni->mni", *arrays[:2]))


def test_a_descriptor_in_the_programs_memory_keeps_its_attributes() -> None:
    room, value, size = (
        np.full(65, 255, np.uint8),
        np.zeros(1, np.int32),
        np.zeros(1, np.int64),
    )
    succeed(LT.cublasLtMatrixLayoutInit_internal, room, 64, 0, M, N, M)
    succeed(LT.cublasLtMatrixLayoutGetAttribute, room, BATCH_COUNT, value, 4, size)
    assert (value, size, room[64]) == (1, 4, 255)
    assert (
        call(LT.cublasLtMatrixLayoutSetAttribute, room, BATCH_COUNT, size, 8)
        == INVALID_VALUE
    )


def test_shapes_that_do_not_fit_are_refused() -> None:
    wide, one = layout(random(np.float32, M, K)), np.float32([1])
    operands = [None, wide, None, wide, one, None, wide, None, wide]
    assert (
        call(
            LT.cublasLtMatmul,
            HANDLE,
            operation({}),
            one,
            *operands,
            None,
            None,
            0,
            None,
        )
        == INVALID_VALUE
    )
