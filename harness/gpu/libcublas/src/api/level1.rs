//! Work on vectors.

use shakedown_cuda::types::Address;
use shakedown_routines::Type::{self, *};
use shakedown_routines::{Value, times};

use crate::export::Int;
use crate::handle::Call;
use crate::operand::{Matrix, Scalar};
use crate::precision::data_type;
use crate::status::{Result, Status};

/// The calls on one vector find nothing in it unless its increment is positive.
fn single(x: Address, kind: Type, n: Int, incx: Int) -> Matrix {
    Matrix::vector(x, kind, if incx > 0 { n } else { 0 }, incx)
}

fn pair(kind: Type, n: Int, vectors: [(Address, Int); 2]) -> [Matrix; 2] {
    vectors.map(|(address, increment)| Matrix::vector(address, kind, n, increment))
}

/// The one type of the vectors of an `Ex` call.
fn common_type(x: u32, y: u32) -> Result<Type> {
    (x == y)
        .then(|| data_type(x))
        .ok_or(Status::NOT_SUPPORTED)?
}

fn magnitude(value: Value) -> f64 {
    value.re.abs() + value.im.abs()
}

/// Folds a vector's elements into one number.
fn fold(
    call: &Call,
    x: Matrix,
    result: Address,
    kind: Type,
    step: fn(f64, Value) -> f64,
) -> Result {
    call.reduce(result, kind, move |memory| {
        let elements = x.read(memory)?;
        Ok((0..x.rows)
            .map(|at| elements.get(at, 0))
            .fold(0.0, step)
            .into())
    })
}

fn add_magnitude(sum: f64, value: Value) -> f64 {
    sum + magnitude(value)
}

/// No square is formed, so none overflows.
fn extend_norm(norm: f64, value: Value) -> f64 {
    norm.hypot(value.norm())
}

/// Finds the first element that none `beats`, counting from one.
fn extreme(call: &Call, x: Matrix, result: Address, beats: fn(&f64, &f64) -> bool) -> Result {
    call.reduce(result, call.index, move |memory| {
        let elements = x.read(memory)?;
        let all = (0..x.rows).map(|at| (at + 1, magnitude(elements.get(at, 0))));
        let best = all.reduce(|best, next| if beats(&next.1, &best.1) { next } else { best });
        Ok((best.unwrap_or_default().0 as f64).into())
    })
}

fn dot(call: &Call, [x, y]: [Matrix; 2], conjugate: bool, result: Address, kind: Type) -> Result {
    call.reduce(result, kind, move |memory| {
        let (xs, ys) = (x.read(memory)?, y.read(memory)?);
        let left = |at| {
            if conjugate {
                xs.get(at, 0).conj()
            } else {
                xs.get(at, 0)
            }
        };
        Ok((0..x.rows).fold(Value::ZERO, |sum, at| sum + times(left(at), ys.get(at, 0))))
    })
}

fn scale(call: &Call, alpha: Scalar, x: Matrix) -> Result {
    call.submit(move |memory| {
        let (alpha, xs) = (alpha.get(memory)?, x.write(memory)?);
        (0..x.rows).for_each(|at| xs.set(at, 0, times(alpha, xs.get(at, 0))));
        Ok(())
    })
}

fn axpy(call: &Call, alpha: Scalar, [x, y]: [Matrix; 2]) -> Result {
    call.submit(move |memory| {
        let alpha = alpha.get(memory)?;
        if alpha != Value::ZERO {
            let (xs, ys) = (x.read(memory)?, y.write(memory)?);
            (0..x.rows).for_each(|at| ys.set(at, 0, times(alpha, xs.get(at, 0)) + ys.get(at, 0)));
        }
        Ok(())
    })
}

fn copy(call: &Call, [x, y]: [Matrix; 2]) -> Result {
    call.submit(move |memory| {
        let (xs, ys) = (x.read(memory)?, y.write(memory)?);
        (0..x.rows).for_each(|at| ys.set(at, 0, xs.get(at, 0)));
        Ok(())
    })
}

/// Replaces each pair of elements with what `mix` makes of them and of the two scalars.
fn mix(
    call: &Call,
    [x, y]: [Matrix; 2],
    [c, s]: [Scalar; 2],
    mix: fn([Value; 4]) -> [Value; 2],
) -> Result {
    call.submit(move |memory| {
        let (c, s, xs, ys) = (
            c.get(memory)?,
            s.get(memory)?,
            x.write(memory)?,
            y.write(memory)?,
        );
        for at in 0..x.rows {
            let [x, y] = mix([xs.get(at, 0), ys.get(at, 0), c, s]);
            xs.set(at, 0, x);
            ys.set(at, 0, y);
        }
        Ok(())
    })
}

fn swap(call: &Call, vectors: [Matrix; 2]) -> Result {
    mix(call, vectors, [Scalar::ZERO; 2], |[x, y, ..]| [y, x])
}

fn rotate([x, y, c, s]: [Value; 4]) -> [Value; 2] {
    [times(c, x) + times(s, y), times(c, y) - times(s.conj(), x)]
}

routines! {
    [cublasIsamax_v2: F32, cublasIdamax_v2: F64, cublasIcamax_v2: C32, cublasIzamax_v2: C64]
    fn(call, kind: Type; n: Int, x: Address, incx: Int, result: Address) {
        extreme(call, single(x, kind, n, incx), result, f64::gt)
    }

    [cublasIsamin_v2: F32, cublasIdamin_v2: F64, cublasIcamin_v2: C32, cublasIzamin_v2: C64]
    fn(call, kind: Type; n: Int, x: Address, incx: Int, result: Address) {
        extreme(call, single(x, kind, n, incx), result, f64::lt)
    }

    [cublasIamaxEx: f64::gt, cublasIaminEx: f64::lt]
    fn(call, beats: fn(&f64, &f64) -> bool; n: Int, x: Address, x_type: u32, incx: Int, result: Address) {
        extreme(call, single(x, data_type(x_type)?, n, incx), result, beats)
    }

    [cublasSasum_v2: F32, cublasDasum_v2: F64, cublasScasum_v2: C32, cublasDzasum_v2: C64]
    fn(call, kind: Type; n: Int, x: Address, incx: Int, result: Address) {
        fold(call, single(x, kind, n, incx), result, kind.real(), add_magnitude)
    }

    [cublasSnrm2_v2: F32, cublasDnrm2_v2: F64, cublasScnrm2_v2: C32, cublasDznrm2_v2: C64]
    fn(call, kind: Type; n: Int, x: Address, incx: Int, result: Address) {
        fold(call, single(x, kind, n, incx), result, kind.real(), extend_norm)
    }

    [cublasAsumEx: add_magnitude, cublasNrm2Ex: extend_norm]
    fn(
        call, step: fn(f64, Value) -> f64;
        n: Int, x: Address, x_type: u32, incx: Int, result: Address, result_type: u32, _execution: u32
    ) {
        let x = single(x, data_type(x_type)?, n, incx);
        // A result has a real type, even where it is declared with the vector's.
        fold(call, x, result, data_type(result_type)?.real(), step)
    }

    [
        cublasSdot_v2: (F32, false), cublasDdot_v2: (F64, false),
        cublasCdotu_v2: (C32, false), cublasZdotu_v2: (C64, false),
        cublasCdotc_v2: (C32, true), cublasZdotc_v2: (C64, true),
    ]
    fn(
        call, (kind, conjugate): (Type, bool);
        n: Int, x: Address, incx: Int, y: Address, incy: Int, result: Address
    ) {
        dot(call, pair(kind, n, [(x, incx), (y, incy)]), conjugate, result, kind)
    }

    [cublasDotEx: false, cublasDotcEx: true]
    fn(
        call, conjugate: bool;
        n: Int, x: Address, x_type: u32, incx: Int, y: Address, y_type: u32, incy: Int,
        result: Address, result_type: u32, _execution: u32
    ) {
        let vectors = pair(common_type(x_type, y_type)?, n, [(x, incx), (y, incy)]);
        dot(call, vectors, conjugate, result, data_type(result_type)?)
    }

    [
        cublasSscal_v2: (F32, F32), cublasDscal_v2: (F64, F64),
        cublasCscal_v2: (C32, C32), cublasZscal_v2: (C64, C64),
        cublasCsscal_v2: (C32, F32), cublasZdscal_v2: (C64, F64),
    ]
    fn(call, (kind, alpha_type): (Type, Type); n: Int, alpha: Address, x: Address, incx: Int) {
        scale(call, call.scalar(alpha, alpha_type)?, single(x, kind, n, incx))
    }

    [cublasScalEx: ()]
    fn(
        call, (): ();
        n: Int, alpha: Address, alpha_type: u32, x: Address, x_type: u32, incx: Int, _execution: u32
    ) {
        let alpha = call.scalar(alpha, data_type(alpha_type)?)?;
        scale(call, alpha, single(x, data_type(x_type)?, n, incx))
    }

    [cublasSaxpy_v2: F32, cublasDaxpy_v2: F64, cublasCaxpy_v2: C32, cublasZaxpy_v2: C64]
    fn(call, kind: Type; n: Int, alpha: Address, x: Address, incx: Int, y: Address, incy: Int) {
        axpy(call, call.scalar(alpha, kind)?, pair(kind, n, [(x, incx), (y, incy)]))
    }

    [cublasAxpyEx: ()]
    fn(
        call, (): ();
        n: Int, alpha: Address, alpha_type: u32, x: Address, x_type: u32, incx: Int,
        y: Address, y_type: u32, incy: Int, _execution: u32
    ) {
        let vectors = pair(common_type(x_type, y_type)?, n, [(x, incx), (y, incy)]);
        axpy(call, call.scalar(alpha, data_type(alpha_type)?)?, vectors)
    }

    [cublasScopy_v2: F32, cublasDcopy_v2: F64, cublasCcopy_v2: C32, cublasZcopy_v2: C64]
    fn(call, kind: Type; n: Int, x: Address, incx: Int, y: Address, incy: Int) {
        copy(call, pair(kind, n, [(x, incx), (y, incy)]))
    }

    [cublasSswap_v2: F32, cublasDswap_v2: F64, cublasCswap_v2: C32, cublasZswap_v2: C64]
    fn(call, kind: Type; n: Int, x: Address, incx: Int, y: Address, incy: Int) {
        swap(call, pair(kind, n, [(x, incx), (y, incy)]))
    }

    [cublasCopyEx: copy, cublasSwapEx: swap]
    fn(
        call, work: fn(&Call, [Matrix; 2]) -> Result;
        n: Int, x: Address, x_type: u32, incx: Int, y: Address, y_type: u32, incy: Int
    ) {
        work(call, pair(common_type(x_type, y_type)?, n, [(x, incx), (y, incy)]))
    }

    [
        cublasSrot_v2: (F32, F32), cublasDrot_v2: (F64, F64),
        cublasCrot_v2: (C32, C32), cublasZrot_v2: (C64, C64),
        cublasCsrot_v2: (C32, F32), cublasZdrot_v2: (C64, F64),
    ]
    fn(
        call, (kind, s_type): (Type, Type);
        n: Int, x: Address, incx: Int, y: Address, incy: Int, c: Address, s: Address
    ) {
        let scalars = [call.scalar(c, kind.real())?, call.scalar(s, s_type)?];
        mix(call, pair(kind, n, [(x, incx), (y, incy)]), scalars, rotate)
    }
}
