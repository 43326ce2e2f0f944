//! Work on a matrix and vectors.

use shakedown_cuda::types::Address;
use shakedown_routines::Type::{self, *};
use shakedown_routines::{Access, Value, times};

use super::gemm::multiply;
use crate::export::Int;
use crate::handle::Call;
use crate::operand::{Batch, Elements, Matrix, Operation, Scalar};
use crate::product::Product;
use crate::status::{Result, require, size};
use crate::structured::Form::{self, Hermitian, Symmetric};
use crate::structured::{Entries, Storage, Structured};

/// An address and an increment, or a leading dimension.
type Strided = (Address, Int);

/// `y = alpha op(A) x + beta y`.
fn gemv(
    call: &Call,
    kind: Type,
    (trans, m, n): (u32, Int, Int),
    [alpha, beta]: [Address; 2],
    [(a, lda), (x, incx), (y, incy)]: [Strided; 3],
    batches: [Batch; 3],
    count: Int,
) -> Result {
    let a = Matrix::new(a, kind, m, n, lda)?.apply(Operation::from_code(trans)?);
    let x = Matrix::strict_vector(x, kind, a.columns as Int, incx)?.batched(batches[1]);
    let y = Matrix::strict_vector(y, kind, a.rows as Int, incy)?.batched(batches[2]);
    let (alpha, beta) = (call.scalar(alpha, kind)?, call.scalar(beta, kind)?);
    // Unlike a product of matrices, this leaves `y` alone when `A` is empty.
    let count = size(count)? * usize::from(!a.is_empty());
    multiply(
        call,
        Product::new(alpha, a.batched(batches[0]), x, beta, y, count),
    )
}

/// `y = alpha A x + beta y`.
fn times_vector(
    call: &Call,
    kind: Type,
    a: Structured,
    [alpha, beta]: [Address; 2],
    [x, y]: [Strided; 2],
) -> Result {
    let (rows, columns) = a.shape();
    let x = Matrix::strict_vector(x.0, kind, columns as Int, x.1)?;
    let y = Matrix::strict_vector(y.0, kind, rows as Int, y.1)?;
    let (alpha, beta) = (call.scalar(alpha, kind)?, call.scalar(beta, kind)?);
    if rows == 0 || columns == 0 {
        return Ok(());
    }
    call.submit(move |memory| {
        let (alpha, beta, y) = (alpha.get(memory)?, beta.get(memory)?, y.write(memory)?);
        let factors =
            (alpha != Value::ZERO).then(|| Ok((a.open(memory, Access::Read)?, x.read(memory)?)));
        let factors = factors.transpose()?;
        for row in 0..rows {
            let new = factors
                .as_ref()
                .map(|(a, x)| times(alpha, a.row_times(row, x)));
            let old = (beta != Value::ZERO).then(|| times(beta, y.get(row, 0)));
            y.set(row, 0, new.unwrap_or_default() + old.unwrap_or_default());
        }
        Ok(())
    })
}

type Triangular = (Type, fn(&Entries, &Elements));

/// Multiplies `x` by a triangle, or by its inverse.
fn triangular(
    call: &Call,
    (kind, work): Triangular,
    [uplo, trans, diag]: [u32; 3],
    n: Int,
    (a, storage): (Address, Storage),
    (x, incx): Strided,
) -> Result {
    require(diag <= 1)?;
    let form = [Form::Zero, Form::UnitDiagonal][diag as usize];
    let a =
        Structured::triangle(a, kind, n, uplo, storage, form)?.apply(Operation::from_code(trans)?);
    let x = Matrix::strict_vector(x, kind, n, incx)?;
    if n == 0 {
        return Ok(());
    }
    call.submit(move |memory| {
        work(&a.open(memory, Access::Read)?, &x.write(memory)?);
        Ok(())
    })
}

fn product(a: &Entries, x: &Elements) {
    a.multiply(x);
}

fn solution(a: &Entries, x: &Elements) {
    a.solve(x);
}

/// `A += alpha x x'`, or with `y`, `A += alpha x y' + (alpha x y')'`.
fn update(
    call: &Call,
    (kind, form): (Type, Form),
    (uplo, n): (u32, Int),
    alpha: Address,
    (x, y): (Strided, Option<Strided>),
    (a, storage): (Address, Storage),
) -> Result {
    let a = Structured::triangle(a, kind, n, uplo, storage, form)?;
    let vector = |(address, increment)| Matrix::strict_vector(address, kind, n, increment);
    let (x, y) = (vector(x)?, y.map(vector).transpose()?);
    let is_real = form == Hermitian && y.is_none();
    let alpha: Scalar = call.scalar(alpha, if is_real { kind.real() } else { kind })?;
    if n == 0 {
        return Ok(());
    }
    call.submit(move |memory| {
        let alpha = alpha.get(memory)?;
        if alpha == Value::ZERO {
            return Ok(());
        }
        let (xs, ys) = (x.read(memory)?, y.unwrap_or(x).read(memory)?);
        let mirror = |value: Value| {
            if form == Hermitian {
                value.conj()
            } else {
                value
            }
        };
        let term = |row, column| times(alpha, times(xs.get(row, 0), mirror(ys.get(column, 0))));
        a.open(memory, Access::Write)?.add(|row, column| match y {
            Some(_) => term(row, column) + mirror(term(column, row)),
            None => term(row, column),
        });
        Ok(())
    })
}

routines! {
    [cublasSgemv_v2: F32, cublasDgemv_v2: F64, cublasCgemv_v2: C32, cublasZgemv_v2: C64]
    fn(
        call, kind: Type;
        trans: u32, m: Int, n: Int, alpha: Address, a: Address, lda: Int, x: Address, incx: Int,
        beta: Address, y: Address, incy: Int
    ) {
        let operands = [(a, lda), (x, incx), (y, incy)];
        gemv(call, kind, (trans, m, n), [alpha, beta], operands, [Batch::Strided(0); 3], 1)
    }

    [cublasSgemvBatched: F32, cublasDgemvBatched: F64, cublasCgemvBatched: C32, cublasZgemvBatched: C64]
    fn(
        call, kind: Type;
        trans: u32, m: Int, n: Int, alpha: Address, a: Address, lda: Int, x: Address, incx: Int,
        beta: Address, y: Address, incy: Int, count: Int
    ) {
        let operands = [(a, lda), (x, incx), (y, incy)];
        gemv(call, kind, (trans, m, n), [alpha, beta], operands, [Batch::Pointers; 3], count)
    }

    [
        cublasSgemvStridedBatched: F32, cublasDgemvStridedBatched: F64,
        cublasCgemvStridedBatched: C32, cublasZgemvStridedBatched: C64,
    ]
    fn(
        call, kind: Type;
        trans: u32, m: Int, n: Int, alpha: Address, a: Address, lda: Int, stride_a: i64,
        x: Address, incx: Int, stride_x: i64, beta: Address, y: Address, incy: Int, stride_y: i64,
        count: Int
    ) {
        let operands = [(a, lda), (x, incx), (y, incy)];
        let batches = [stride_a, stride_x, stride_y].map(Batch::Strided);
        gemv(call, kind, (trans, m, n), [alpha, beta], operands, batches, count)
    }

    [
        cublasSger_v2: (F32, Operation::Transpose), cublasDger_v2: (F64, Operation::Transpose),
        cublasCgeru_v2: (C32, Operation::Transpose), cublasZgeru_v2: (C64, Operation::Transpose),
        cublasCgerc_v2: (C32, Operation::Adjoint), cublasZgerc_v2: (C64, Operation::Adjoint),
    ]
    fn(
        call, (kind, operation): (Type, Operation);
        m: Int, n: Int, alpha: Address, x: Address, incx: Int, y: Address, incy: Int, a: Address, lda: Int
    ) {
        let x = Matrix::strict_vector(x, kind, m, incx)?;
        let y = Matrix::strict_vector(y, kind, n, incy)?.apply(operation);
        let a = Matrix::new(a, kind, m, n, lda)?;
        multiply(call, Product::new(call.scalar(alpha, kind)?, x, y, Scalar::ONE, a, 1))
    }

    [cublasSgbmv_v2: F32, cublasDgbmv_v2: F64, cublasCgbmv_v2: C32, cublasZgbmv_v2: C64]
    fn(
        call, kind: Type;
        trans: u32, m: Int, n: Int, kl: Int, ku: Int, alpha: Address, a: Address, lda: Int,
        x: Address, incx: Int, beta: Address, y: Address, incy: Int
    ) {
        let a = Structured::band(a, kind, (m, n), (kl, ku), lda)?.apply(Operation::from_code(trans)?);
        times_vector(call, kind, a, [alpha, beta], [(x, incx), (y, incy)])
    }

    [
        cublasSsymv_v2: (F32, Symmetric), cublasDsymv_v2: (F64, Symmetric),
        cublasCsymv_v2: (C32, Symmetric), cublasZsymv_v2: (C64, Symmetric),
        cublasChemv_v2: (C32, Hermitian), cublasZhemv_v2: (C64, Hermitian),
    ]
    fn(
        call, (kind, form): (Type, Form);
        uplo: u32, n: Int, alpha: Address, a: Address, lda: Int, x: Address, incx: Int,
        beta: Address, y: Address, incy: Int
    ) {
        let a = Structured::triangle(a, kind, n, uplo, Storage::Full(lda), form)?;
        times_vector(call, kind, a, [alpha, beta], [(x, incx), (y, incy)])
    }

    [
        cublasSsbmv_v2: (F32, Symmetric), cublasDsbmv_v2: (F64, Symmetric),
        cublasChbmv_v2: (C32, Hermitian), cublasZhbmv_v2: (C64, Hermitian),
    ]
    fn(
        call, (kind, form): (Type, Form);
        uplo: u32, n: Int, k: Int, alpha: Address, a: Address, lda: Int, x: Address, incx: Int,
        beta: Address, y: Address, incy: Int
    ) {
        let a = Structured::triangle(a, kind, n, uplo, Storage::Band { diagonals: k, leading: lda }, form)?;
        times_vector(call, kind, a, [alpha, beta], [(x, incx), (y, incy)])
    }

    [
        cublasSspmv_v2: (F32, Symmetric), cublasDspmv_v2: (F64, Symmetric),
        cublasChpmv_v2: (C32, Hermitian), cublasZhpmv_v2: (C64, Hermitian),
    ]
    fn(
        call, (kind, form): (Type, Form);
        uplo: u32, n: Int, alpha: Address, a: Address, x: Address, incx: Int,
        beta: Address, y: Address, incy: Int
    ) {
        let a = Structured::triangle(a, kind, n, uplo, Storage::Packed, form)?;
        times_vector(call, kind, a, [alpha, beta], [(x, incx), (y, incy)])
    }

    [
        cublasStrmv_v2: (F32, product), cublasDtrmv_v2: (F64, product),
        cublasCtrmv_v2: (C32, product), cublasZtrmv_v2: (C64, product),
        cublasStrsv_v2: (F32, solution), cublasDtrsv_v2: (F64, solution),
        cublasCtrsv_v2: (C32, solution), cublasZtrsv_v2: (C64, solution),
    ]
    fn(
        call, variant: Triangular;
        uplo: u32, trans: u32, diag: u32, n: Int, a: Address, lda: Int, x: Address, incx: Int
    ) {
        triangular(call, variant, [uplo, trans, diag], n, (a, Storage::Full(lda)), (x, incx))
    }

    [
        cublasStbmv_v2: (F32, product), cublasDtbmv_v2: (F64, product),
        cublasCtbmv_v2: (C32, product), cublasZtbmv_v2: (C64, product),
        cublasStbsv_v2: (F32, solution), cublasDtbsv_v2: (F64, solution),
        cublasCtbsv_v2: (C32, solution), cublasZtbsv_v2: (C64, solution),
    ]
    fn(
        call, variant: Triangular;
        uplo: u32, trans: u32, diag: u32, n: Int, k: Int, a: Address, lda: Int, x: Address, incx: Int
    ) {
        let storage = Storage::Band { diagonals: k, leading: lda };
        triangular(call, variant, [uplo, trans, diag], n, (a, storage), (x, incx))
    }

    [
        cublasStpmv_v2: (F32, product), cublasDtpmv_v2: (F64, product),
        cublasCtpmv_v2: (C32, product), cublasZtpmv_v2: (C64, product),
        cublasStpsv_v2: (F32, solution), cublasDtpsv_v2: (F64, solution),
        cublasCtpsv_v2: (C32, solution), cublasZtpsv_v2: (C64, solution),
    ]
    fn(
        call, variant: Triangular;
        uplo: u32, trans: u32, diag: u32, n: Int, a: Address, x: Address, incx: Int
    ) {
        triangular(call, variant, [uplo, trans, diag], n, (a, Storage::Packed), (x, incx))
    }

    [
        cublasSsyr_v2: (F32, Symmetric), cublasDsyr_v2: (F64, Symmetric),
        cublasCsyr_v2: (C32, Symmetric), cublasZsyr_v2: (C64, Symmetric),
        cublasCher_v2: (C32, Hermitian), cublasZher_v2: (C64, Hermitian),
    ]
    fn(
        call, variant: (Type, Form);
        uplo: u32, n: Int, alpha: Address, x: Address, incx: Int, a: Address, lda: Int
    ) {
        update(call, variant, (uplo, n), alpha, ((x, incx), None), (a, Storage::Full(lda)))
    }

    [
        cublasSspr_v2: (F32, Symmetric), cublasDspr_v2: (F64, Symmetric),
        cublasChpr_v2: (C32, Hermitian), cublasZhpr_v2: (C64, Hermitian),
    ]
    fn(call, variant: (Type, Form); uplo: u32, n: Int, alpha: Address, x: Address, incx: Int, a: Address) {
        update(call, variant, (uplo, n), alpha, ((x, incx), None), (a, Storage::Packed))
    }

    [
        cublasSsyr2_v2: (F32, Symmetric), cublasDsyr2_v2: (F64, Symmetric),
        cublasCsyr2_v2: (C32, Symmetric), cublasZsyr2_v2: (C64, Symmetric),
        cublasCher2_v2: (C32, Hermitian), cublasZher2_v2: (C64, Hermitian),
    ]
    fn(
        call, variant: (Type, Form);
        uplo: u32, n: Int, alpha: Address, x: Address, incx: Int, y: Address, incy: Int, a: Address, lda: Int
    ) {
        update(call, variant, (uplo, n), alpha, ((x, incx), Some((y, incy))), (a, Storage::Full(lda)))
    }

    [
        cublasSspr2_v2: (F32, Symmetric), cublasDspr2_v2: (F64, Symmetric),
        cublasChpr2_v2: (C32, Hermitian), cublasZhpr2_v2: (C64, Hermitian),
    ]
    fn(
        call, variant: (Type, Form);
        uplo: u32, n: Int, alpha: Address, x: Address, incx: Int, y: Address, incy: Int, a: Address
    ) {
        update(call, variant, (uplo, n), alpha, ((x, incx), Some((y, incy))), (a, Storage::Packed))
    }
}
