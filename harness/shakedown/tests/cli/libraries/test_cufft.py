"""Holds cuFFT to NumPy."""

import ctypes
import math
from typing import Any

import numpy as np
import pytest
from device import CODES, Array, Device, assert_close, call, made_by, random, succeed

FFT = ctypes.CDLL("libcufft.so.12")
KINDS = {
    "C2C": (0x29, np.complex64, np.complex64),
    "R2C": (0x2A, np.float32, np.complex64),
    "C2R": (0x2C, np.complex64, np.float32),
    "Z2Z": (0x69, np.complex128, np.complex128),
    "D2Z": (0x6A, np.float64, np.complex128),
    "Z2D": (0x6C, np.complex128, np.float64),
}
INVALID_PLAN, INVALID_TYPE, INVALID_VALUE, INVALID_SIZE, NO_WORKSPACE = 1, 3, 4, 8, 13

each_kind = pytest.mark.parametrize("kind", KINDS)
each_shape = pytest.mark.parametrize(
    "shape", [(1,), (16,), (97,), (6, 5), (1, 4), (4, 1), (3, 10, 8), (7, 4, 9)]
)


def example(
    kind: str, batch: int, shape: tuple[int, ...], sign: int = -1
) -> tuple[Array, Array]:
    """Returns an input, and NumPy's transform of it."""
    _, source, target = KINDS[kind]
    axes = tuple(range(1, len(shape) + 1))
    if np.dtype(target).kind == "f":
        signal = random(np.float64, batch, *shape)
        return np.fft.rfftn(signal, axes=axes).astype(source), signal * math.prod(shape)
    signal = random(source, batch, *shape)
    if signal.dtype.kind == "f":
        return signal, np.fft.rfftn(signal.astype(float), axes=axes)
    transform = np.fft.fftn if sign < 0 else np.fft.ifftn
    return signal, transform(
        signal.astype(complex), axes=axes, norm="backward" if sign < 0 else "forward"
    )


def execute(kind: str, plan: int, source: Any, target: Any, sign: int = -1) -> int:
    return call(getattr(FFT, f"cufftExec{kind}"), plan, source, target, sign)


def many(
    kind: str, batch: int, shape: tuple[int, ...], layout: Any = (None, 0, 0) * 2
) -> int:
    return made_by(
        FFT.cufftPlanMany, len(shape), np.int32(shape), *layout, KINDS[kind][0], batch
    )


@each_kind
@each_shape
@pytest.mark.parametrize("sign", [-1, 1])
def test_simple_plans(kind: str, shape: tuple[int, ...], sign: int) -> None:
    batch = 3 if len(shape) == 1 else 1
    given, expected = example(kind, batch, shape, sign)
    plan = made_by(
        getattr(FFT, f"cufftPlan{len(shape)}d"), *shape, KINDS[kind][0], batch
    )
    output = Device(np.zeros(expected.size, KINDS[kind][2]))
    assert execute(kind, plan, Device(given.ravel()), output, sign) == 0
    assert_close(output.get(), expected.ravel())
    succeed(FFT.cufftDestroy, plan)


@each_kind
@each_shape
def test_in_place_with_padded_rows(kind: str, shape: tuple[int, ...]) -> None:
    given, expected = example(kind, 2, shape)
    spectrum = given if given.dtype.kind == "c" else expected
    buffer = np.zeros(spectrum.shape, np.result_type(given, np.complex64))
    buffer.view(given.dtype)[..., : given.shape[-1]] = given
    data = Device(buffer.ravel())
    assert execute(kind, many(kind, 2, shape), data, data) == 0
    result = data.get().reshape(buffer.shape).view(KINDS[kind][2])
    assert_close(result[..., : expected.shape[-1]], expected)


@each_kind
@each_shape
def test_embedded_and_interleaved_layouts(kind: str, shape: tuple[int, ...]) -> None:
    batch = 3
    given, expected = example(kind, batch, shape)
    inner = [tuple(map(slice, it.shape)) for it in (given, expected)]
    # The input takes every second element, and the output has the batch as its fastest axis.
    source = np.zeros((batch, *np.add(given.shape[1:], 2), 2), given.dtype)
    source[(*inner[0], 0)] = given
    target = np.full((*np.add(expected.shape[1:], 1), batch), 7, KINDS[kind][2])
    layout = [
        np.int32(source.shape[1:]),
        2,
        source[0].size,
        np.int32(target.shape),
        batch,
        1,
    ]
    plan, output = many(kind, batch, shape, layout), Device(target.ravel())
    assert execute(kind, plan, Device(source.ravel()), output) == 0
    np.moveaxis(target, -1, 0)[inner[1]] = expected
    assert_close(output.get(), target.ravel())


@each_kind
def test_a_plan_with_the_programs_work_area(kind: str) -> None:
    given, expected = example(kind, 2, (6, 10))
    plan, size, (source, target) = (
        made_by(FFT.cufftCreate),
        np.zeros(1, np.int64),
        (CODES[np.dtype(it).name] for it in KINDS[kind][1:]),
    )
    succeed(FFT.cufftSetAutoAllocation, plan, 0)
    succeed(
        FFT.cufftXtMakePlanMany,
        plan,
        2,
        np.int64([6, 10]),
        None,
        1,
        1,
        source,
        None,
        1,
        1,
        target,
        2,
        size,
        max(source, target),
    )
    ends = Device(given.ravel()), Device(np.zeros(expected.size, KINDS[kind][2]))
    assert call(FFT.cufftXtExec, plan, *ends, -1) == NO_WORKSPACE
    succeed(FFT.cufftSetWorkArea, plan, Device(np.zeros(size[0], np.uint8)))
    succeed(FFT.cufftXtExec, plan, *ends, -1)
    assert_close(ends[1].get(), expected.ravel())


def test_wrong_arguments_are_refused() -> None:
    handle, data, plan = (
        np.zeros(1, np.int32),
        Device(np.zeros(8, np.complex64)),
        many("C2C", 1, (4,)),
    )
    assert call(FFT.cufftPlan1d, handle, 0, 0x29, 1) == INVALID_SIZE
    assert call(FFT.cufftPlan3d, handle, 2**30, 2**30, 2**30, 0x29) == INVALID_SIZE
    assert call(FFT.cufftPlan1d, handle, 4, 1, 1) == INVALID_TYPE
    assert execute("C2C", plan, data, data, 0) == INVALID_VALUE
    assert execute("C2C", plan, (data.pointer.value or 0) + 4, data) == INVALID_VALUE
    assert execute("Z2Z", plan, data, data) == INVALID_PLAN
    succeed(FFT.cufftDestroy, plan)
    assert execute("C2C", plan, data, data) == INVALID_PLAN
