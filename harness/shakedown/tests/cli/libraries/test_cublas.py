"""Holds cuBLAS to SciPy's BLAS, and its extensions to NumPy."""

import ctypes
import itertools
from typing import Any

import numpy as np
import pytest
from device import (
    CODES,
    RUNTIME,
    Array,
    Device,
    assert_close,
    call,
    made_by,
    random,
    succeed,
)
from scipy.linalg import blas

CUBLAS = ctypes.CDLL("libcublas.so.13")
HANDLE = made_by(CUBLAS.cublasCreate_v2)
TYPES = {"s": np.float32, "d": np.float64, "c": np.complex64, "z": np.complex128}
INVALID_VALUE, NOT_SUPPORTED = 7, 15
N = 7

each_type = pytest.mark.parametrize("t", TYPES)
each_triangle = pytest.mark.parametrize("lower", [0, 1])
each_increment = pytest.mark.parametrize(("incx", "incy"), [(1, 1), (2, -3), (-2, 3)])


def function(name: str) -> Any:
    name = f"cublas{name[0].upper()}{name[1:]}"
    return getattr(CUBLAS, f"{name}_v2", None) or getattr(CUBLAS, name)


def run(name: str, *arguments: Any) -> None:
    succeed(function(name), HANDLE, *arguments)


def result_of(dtype: Any, name: str, *arguments: Any) -> Array:
    result = np.full(2, 77, dtype)
    run(name, *arguments, result)
    assert result[1] == 77
    return result[:1]


def vector(t: str, length: int, increment: int) -> Array:
    return random(TYPES[t], 1 + (length - 1) * abs(increment))


def operate(operation: int, matrix: Array) -> Array:
    return [matrix, matrix.T, matrix.conj().T][operation]


def real(t: str) -> Any:
    return np.finfo(TYPES[t]).dtype


@each_type
def test_reductions(t: str) -> None:
    x = vector(t, 100, 3)
    prefix = {"c": "sc", "z": "dz"}.get(t, t)
    for name in (f"{prefix}asum", f"{prefix}nrm2"):
        assert_close(
            result_of(real(t), name, 100, Device(x), 3),
            getattr(blas, name)(x, 100, incx=3),
        )
    sizes = abs(x.real[::3]) + abs(x.imag[::3])
    assert result_of(np.int32, f"i{t}amax", 100, Device(x), 3) == sizes.argmax() + 1
    assert (
        result_of(np.int64, f"i{t}amin_v2_64", 100, Device(x), 3) == sizes.argmin() + 1
    )
    assert result_of(np.int32, f"i{t}amax", 0, Device(x), 3) == 0
    assert result_of(real(t), f"{prefix}asum", 100, Device(x), -1) == 0


def test_a_norm_does_not_overflow() -> None:
    assert_close(
        result_of(np.float64, "dnrm2", 2, Device(np.array([3e300, 4e300])), 1), 5e300
    )


@each_type
@each_increment
def test_pairs_of_vectors(t: str, incx: int, incy: int) -> None:
    x, y, alpha = vector(t, N, incx), vector(t, N, incy), random(TYPES[t], 1)
    steps = {"n": N, "incx": incx, "incy": incy}
    for name in ["dotu", "dotc"] if t in "cz" else ["dot"]:
        actual = result_of(TYPES[t], t + name, N, Device(x), incx, Device(y), incy)
        assert_close(actual, getattr(blas, t + name)(x, y, **steps))

    def after(name: str, before: list[Array], behind: list[Array]) -> list[Array]:
        xs, ys = Device(x), Device(y)
        run(name, N, *before, xs, incx, ys, incy, *behind)
        return [xs.get(), ys.get()]

    assert_close(
        after(t + "axpy", [alpha], [])[1],
        getattr(blas, t + "axpy")(x, y.copy(), a=alpha[0], **steps),
    )
    assert_close(
        after(t + "copy", [], [])[1], getattr(blas, t + "copy")(x, y.copy(), **steps)
    )
    swapped = getattr(blas, t + "swap")(x.copy(), y.copy(), **steps)
    assert_close(np.concatenate(after(t + "swap", [], [])), np.concatenate(swapped))
    rot, c, s = (
        {"c": "csrot", "z": "zdrot"}.get(t, t + "rot"),
        random(real(t), 1),
        random(real(t), 1),
    )
    rotated = getattr(blas, rot)(x, y, c[0], s[0], **steps)
    assert_close(np.concatenate(after(rot, [], [c, s])), np.concatenate(rotated))


@pytest.mark.parametrize(
    "name", ["sscal", "dscal", "cscal", "zscal", "csscal", "zdscal"]
)
def test_scaling(name: str) -> None:
    t = name[0]
    x, alpha = vector(t, N, 2), random(real(t) if len(name) == 6 else TYPES[t], 1)
    run(name, N, alpha, xs := Device(x), 2)
    x[::2] *= alpha
    assert_close(xs.get(), x)


def test_vectors_of_halves() -> None:
    x, y, alpha = random(np.float16, N), random(np.float16, N), random(np.float32, 1)
    xs, ys, half, single = Device(x), Device(y), CODES["float16"], CODES["float32"]
    x, y, result = x.astype(float), y.astype(float), np.zeros(1, np.float16)
    run("DotEx", N, xs, half, 1, ys, half, 1, result, half, single)
    assert_close(result, x @ y)
    run("Nrm2Ex", N, xs, half, 1, result, half, single)
    assert_close(result, np.linalg.norm(x))
    run("AxpyEx", N, alpha, single, xs, half, 1, ys, half, 1, single)
    assert_close(ys.get(), alpha * x + y)
    run("ScalEx", N, alpha, single, xs, half, 1, single)
    assert_close(xs.get(), alpha * x)


@each_type
@each_increment
@pytest.mark.parametrize("trans", range(3))
def test_general_matrices_times_vectors(
    t: str, incx: int, incy: int, trans: int
) -> None:
    m, n, below, above = 6, 9, 1, 3
    x, y = vector(t, m if trans else n, incx), vector(t, n if trans else m, incy)
    a, (alpha, beta) = random(TYPES[t], m + 1, n), random(TYPES[t], 2, 1)
    options = {"beta": beta[0], "y": y, "incx": incx, "incy": incy, "trans": trans}
    run(
        t + "gemv",
        trans,
        m,
        n,
        alpha,
        Device(a),
        m + 1,
        Device(x),
        incx,
        beta,
        ys := Device(y),
        incy,
    )
    assert_close(ys.get(), getattr(blas, t + "gemv")(alpha[0], a[:m], x, **options))
    run(
        t + "gbmv",
        trans,
        m,
        n,
        below,
        above,
        alpha,
        Device(a),
        m + 1,
        Device(x),
        incx,
        beta,
        ys := Device(y),
        incy,
    )
    assert_close(
        ys.get(),
        getattr(blas, t + "gbmv")(m, n, below, above, alpha[0], a, x, **options),
    )


@each_type
@each_triangle
def test_mirrored_matrices_times_vectors(t: str, lower: int) -> None:
    x, y, (alpha, beta) = vector(t, N, 2), vector(t, N, -1), random(TYPES[t], 2, 1)
    options = {"beta": beta[0], "y": y, "incx": 2, "incy": -1, "lower": lower}
    full, band, packed = (
        random(TYPES[t], N, N),
        random(TYPES[t], 3, N),
        random(TYPES[t], N * (N + 1) // 2),
    )
    names = ["hemv", "hbmv", "hpmv"] if t in "cz" else ["symv", "sbmv", "spmv"]
    ours = [
        [alpha, Device(full), N],
        [2, alpha, Device(band), 3],
        [alpha, Device(packed)],
    ]
    theirs = [[alpha[0], full], [2, alpha[0], band], [N, alpha[0], packed]]
    for name, our, their in zip(names, ours, theirs, strict=True):
        run(t + name, 1 - lower, N, *our, Device(x), 2, beta, ys := Device(y), -1)
        assert_close(ys.get(), getattr(blas, t + name)(*their, x, **options))


@each_type
@each_triangle
@pytest.mark.parametrize("work", ["mv", "sv"])
def test_triangles(t: str, lower: int, work: str) -> None:
    x = vector(t, N, -2)
    full, band, packed = (
        1 + random(TYPES[t], *it) / 9 for it in [(N, N), (3, N), (N * (N + 1) // 2,)]
    )
    for trans, diag in itertools.product(range(3), range(2)):
        options = {"incx": -2, "lower": lower, "trans": trans, "diag": diag}
        ours = [[Device(full), N], [2, Device(band), 3], [Device(packed)]]
        for name, our, their in zip(
            ["tr", "tb", "tp"], ours, [[full], [2, band], [N, packed]], strict=True
        ):
            run(t + name + work, 1 - lower, trans, diag, N, *our, xs := Device(x), -2)
            assert_close(xs.get(), getattr(blas, t + name + work)(*their, x, **options))


@each_type
@each_triangle
def test_updates(t: str, lower: int) -> None:
    x, y, alpha = random(TYPES[t], N), random(TYPES[t], N), random(TYPES[t], 1)
    full, packed, weight = (
        random(TYPES[t], N, N),
        random(TYPES[t], N * (N + 1) // 2),
        random(real(t), 1),
    )
    one, two, xs, ys = (
        *(["her", "hpr"] if t in "cz" else ["syr", "spr"]),
        Device(x),
        Device(y),
    )
    run(t + one, 1 - lower, N, weight, xs, 1, a := Device(full), N)
    assert_close(a.get(), getattr(blas, t + one)(weight[0], x, lower=lower, a=full))
    run(t + two, 1 - lower, N, weight, xs, 1, a := Device(packed))
    assert_close(a.get(), getattr(blas, t + two)(N, weight[0], x, packed, lower=lower))
    run(f"{t}{one}2", 1 - lower, N, alpha, xs, 1, ys, 1, a := Device(full), N)
    assert_close(
        a.get(), getattr(blas, f"{t}{one}2")(alpha[0], x, y, lower=lower, a=full)
    )
    run(f"{t}{two}2", 1 - lower, N, alpha, xs, 1, ys, 1, a := Device(packed))
    assert_close(
        a.get(), getattr(blas, f"{t}{two}2")(N, alpha[0], x, y, packed, lower=lower)
    )
    for name in ["geru", "gerc"] if t in "cz" else ["ger"]:
        run(t + name, N, 3, alpha, xs, 1, ys, 1, a := Device(full[:, :3]), N)
        assert_close(
            a.get(), getattr(blas, t + name)(alpha[0], x, y[:3], a=full[:, :3])
        )


@each_type
@pytest.mark.parametrize(
    ("m", "n", "k"), [(1, 1, 1), (5, 3, 4), (400, 2, 390), (3, 400, 1)]
)
def test_products(t: str, m: int, n: int, k: int) -> None:
    for ta, tb in itertools.product(range(3), repeat=2):
        a, b = operate(ta, random(TYPES[t], m, k)), operate(tb, random(TYPES[t], k, n))
        c, (alpha, beta) = random(TYPES[t], m + 2, n), random(TYPES[t], 2, 1)
        run(
            t + "gemm",
            ta,
            tb,
            m,
            n,
            k,
            alpha,
            Device(a),
            len(a),
            Device(b),
            len(b),
            beta,
            cs := Device(c),
            m + 2,
        )
        c[:m] = getattr(blas, t + "gemm")(
            alpha[0], a, b, beta[0], c[:m], trans_a=ta, trans_b=tb
        )
        assert_close(cs.get(), c)


def test_an_operand_whose_factor_is_zero_is_not_read() -> None:
    ones, zero, one = np.ones((2, 2)), np.zeros(1), np.ones(1)
    run(
        "dgemm",
        0,
        0,
        2,
        2,
        2,
        one,
        Device(ones),
        2,
        Device(ones),
        2,
        zero,
        c := Device(ones * np.nan),
        2,
    )
    run("dgemm", 0, 0, 2, 2, 2, zero, None, 2, None, 2, one * 3, c, 2)
    assert_close(c.get(), ones * 6)


def pointers(matrices: Array) -> tuple[Device, list[Device]]:
    each = [Device(matrices[..., item]) for item in range(matrices.shape[-1])]
    return Device(np.array([it.pointer.value for it in each])), each


def widen(array: Array) -> Array:
    is_bfloat = array.dtype == np.uint16
    return (array.astype(np.uint32) << 16).view(np.float32) if is_bfloat else array


@pytest.mark.parametrize(
    ("inputs", "output", "scale", "compute"),
    [
        ("float16", "float16", "float16", 64),
        ("float16", "float16", "float32", 68),
        ("float16", "float32", "float32", 68),
        ("uint16", "float32", "float32", 68),
        ("uint16", "uint16", "float32", 68),
        ("int8", "float32", "float32", 68),
        ("int8", "int32", "int32", 72),
        ("float32", "float32", "float32", 77),
        ("complex64", "complex64", "complex64", 68),
        ("float64", "float64", "float64", 70),
    ],
)
def test_mixed_and_batched_products(
    inputs: str, output: str, scale: str, compute: int
) -> None:
    def operand(dtype: str, *shape: int) -> Array:
        if dtype == "uint16":
            return (random(np.float32, *shape).view(np.uint32) >> 16).astype(dtype)
        return random(dtype, *shape)

    def check(actual: Array, items: Any) -> None:
        # A bfloat16 has three bits fewer than a half.
        if output == "uint16":
            np.testing.assert_allclose(
                widen(actual), expected[..., items], rtol=2**-8, atol=1e-5
            )
        else:
            assert_close(actual, expected[..., items])

    m, n, k, count, ins, out = 4, 5, 8, 3, CODES[inputs], CODES[output]
    a, b, c = (
        operand(inputs, k, m, count),
        operand(inputs, k, n, count),
        operand(output, m, n, count),
    )
    alpha, beta = np.array([[2], [-3]], scale)
    wide = [
        widen(it).astype(complex if "complex" in inputs else float) for it in (a, b, c)
    ]
    expected = 2 * np.einsum("kmi,kni->mni", *wide[:2]) - 3 * wide[2]
    start = [1, 0, m, n, k, alpha]
    run(
        "GemmEx",
        *start,
        Device(a),
        ins,
        k,
        Device(b),
        ins,
        k,
        beta,
        cs := Device(c),
        out,
        m,
        compute,
        -1,
    )
    check(cs.get()[..., 0], 0)
    strided = [
        Device(a),
        ins,
        k,
        k * m,
        Device(b),
        ins,
        k,
        k * n,
        beta,
        cs := Device(c),
        out,
        m,
        m * n,
    ]
    run("GemmStridedBatchedEx", *start, *strided, count, compute, -1)
    check(cs.get(), slice(None))
    (pa, _), (pb, _), (pc, each) = pointers(a), pointers(b), pointers(c)
    run(
        "GemmBatchedEx_64",
        *start,
        pa,
        ins,
        k,
        pb,
        ins,
        k,
        beta,
        pc,
        out,
        m,
        count,
        compute,
        -1,
    )
    check(np.stack([it.get() for it in each], -1), slice(None))


@pytest.mark.parametrize("t", "hsdcz")
def test_batches_of_one_type(t: str) -> None:
    dtype, m, n, k, count = TYPES.get(t, np.float16), 4, 5, 6, 3
    a, b, c, (alpha, beta) = (
        random(dtype, m, k),
        random(dtype, k, n, count),
        random(dtype, m, n, count),
        random(dtype, 2, 1),
    )
    wide = complex if t in "cz" else float
    expected = alpha * np.einsum("mk,kni->mni", a.astype(wide), b) + beta * c.astype(
        wide
    )
    run(
        t + "gemmStridedBatched",
        0,
        0,
        m,
        n,
        k,
        alpha,
        Device(a),
        m,
        0,
        Device(b),
        k,
        k * n,
        beta,
        cs := Device(c),
        m,
        m * n,
        count,
    )
    assert_close(cs.get(), expected)
    (pa, _), (pb, _), (pc, each) = (
        pointers(np.stack([a] * count, -1)),
        pointers(b),
        pointers(c),
    )
    run(t + "gemmBatched", 0, 0, m, n, k, alpha, pa, m, pb, k, beta, pc, m, count)
    assert_close(np.stack([it.get() for it in each], -1), expected)
    if t != "h":
        run(
            t + "gemvStridedBatched",
            0,
            m,
            k,
            alpha,
            Device(a),
            m,
            0,
            Device(b),
            1,
            k * n,
            beta,
            cs := Device(c),
            1,
            m * n,
            count,
        )
        assert_close(cs.get()[:, 0], expected[:, 0])
        pc, each = pointers(c)
        run(t + "gemvBatched", 0, m, k, alpha, pa, m, pb, 1, beta, pc, 1, count)
        assert_close(np.stack([it.get()[:, 0] for it in each], -1), expected[:, 0])


@each_type
def test_elementwise_extensions(t: str) -> None:
    a, b, x, (alpha, beta) = (
        random(TYPES[t], 5, 3),
        random(TYPES[t], 3, 5),
        random(TYPES[t], 5),
        random(TYPES[t], 2, 1),
    )
    run(t + "geam", 2, 0, 3, 5, alpha, Device(a), 5, beta, c := Device(b), 3, c, 3)
    assert_close(c.get(), alpha * a.conj().T + beta * b)
    run(t + "dgmm", 1, 3, 5, Device(b), 3, Device(x), 1, c, 3)
    assert_close(c.get(), b * x)
    run(t + "dgmm", 0, 3, 5, Device(b), 3, Device(x), 2, c, 3)
    assert_close(c.get(), b * x[::2, None])


def test_scalars_on_the_device_are_read_and_written_in_stream_order() -> None:
    handle, x = made_by(CUBLAS.cublasCreate_v2), random(np.float64, N)
    succeed(CUBLAS.cublasSetStream_v2, handle, made_by(RUNTIME.cudaStreamCreate))
    succeed(CUBLAS.cublasSetPointerMode_v2, handle, 1)
    xs, scalar = Device(x), Device(np.zeros(1))
    succeed(CUBLAS.cublasDdot_v2, handle, N, xs, 1, xs, 1, scalar)
    succeed(CUBLAS.cublasDscal_v2, handle, N, scalar, xs, 1)
    assert_close(xs.get(), x * (x @ x))
    succeed(CUBLAS.cublasDestroy_v2, handle)
    assert call(CUBLAS.cublasDscal_v2, handle, N, scalar, xs, 1) == 1


def test_copies_keep_their_strides() -> None:
    a, back = np.asfortranarray(random(np.float32, 5, 3)), np.zeros(6, np.float32)
    succeed(
        CUBLAS.cublasSetMatrix,
        4,
        3,
        4,
        a,
        5,
        device := Device(np.zeros((4, 3), np.float32)),
        4,
    )
    assert_close(device.get(), a[:4])
    succeed(CUBLAS.cublasGetVector, 3, 4, device, 4, back, 2)
    assert_close(back[::2], a[0])


def test_wrong_arguments_are_refused() -> None:
    a, one = Device(np.ones((2, 2))), np.ones(1)
    good = [0, 0, 2, 2, 2, one, a, 2, a, 2, one, a, 2]
    for place, wrong in [(0, 3), (2, -1), (4, -1), (5, None), (7, 1), (9, 1), (12, 1)]:
        arguments = [*good[:place], wrong, *good[place + 1 :]]
        assert call(CUBLAS.cublasDgemm_v2, HANDLE, *arguments) == INVALID_VALUE, place
    assert (
        call(CUBLAS.cublasDgemv_v2, HANDLE, 0, 2, 2, one, a, 2, a, 0, one, a, 1)
        == INVALID_VALUE
    )
    assert (
        call(
            CUBLAS.cublasGemmEx, HANDLE, *good[:7], 1, 2, a, 0, 2, one, a, 1, 2, 70, -1
        )
        == NOT_SUPPORTED
    )
