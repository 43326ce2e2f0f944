//! Products of matrices, and the two elementwise extensions.

use shakedown_cuda::types::Address;
use shakedown_routines::Type::{self, *};
use shakedown_routines::{Value, times};

use crate::export::Int;
use crate::handle::Call;
use crate::operand::{Batch, Matrix};
use crate::precision::{compute_type, data_type, scale_type};
use crate::product::Product;
use crate::status::{Result, require, size};

const SINGLE: [Batch; 3] = [Batch::Strided(0); 3];

pub fn multiply(call: &Call, product: Product) -> Result {
    match product.is_empty() {
        true => Ok(()),
        false => call.submit(move |memory| product.run(memory)),
    }
}

/// The types of A, B and C, and that of the scalars.
type Types = ([Type; 3], Type);

fn mixed([a, b, c]: [u32; 3], compute: Type) -> Result<Types> {
    let [a, b, c] = [data_type(a)?, data_type(b)?, data_type(c)?];
    Ok(([a, b, c], scale_type(compute, [a, b], c)?))
}

fn gemm(
    call: &Call,
    (types, scale): Types,
    ([transa, transb], [m, n, k]): ([u32; 2], [Int; 3]),
    [alpha, beta]: [Address; 2],
    [(a, lda), (b, ldb), (c, ldc)]: [(Address, Int); 3],
    batches: [Batch; 3],
    count: Int,
) -> Result {
    let a = Matrix::after(transa, a, types[0], (m, k), lda)?.batched(batches[0]);
    let b = Matrix::after(transb, b, types[1], (k, n), ldb)?.batched(batches[1]);
    let c = Matrix::new(c, types[2], m, n, ldc)?.batched(batches[2]);
    let (alpha, beta) = (call.scalar(alpha, scale)?, call.scalar(beta, scale)?);
    multiply(call, Product::new(alpha, a, b, beta, c, size(count)?))
}

routines! {
    [
        cublasHgemm: F16, cublasSgemm_v2: F32, cublasDgemm_v2: F64, cublasCgemm_v2: C32,
        cublasZgemm_v2: C64, cublasCgemm3m: C32, cublasZgemm3m: C64,
    ]
    fn(
        call, kind: Type;
        transa: u32, transb: u32, m: Int, n: Int, k: Int, alpha: Address, a: Address, lda: Int,
        b: Address, ldb: Int, beta: Address, c: Address, ldc: Int
    ) {
        let (shape, operands) = (([transa, transb], [m, n, k]), [(a, lda), (b, ldb), (c, ldc)]);
        gemm(call, ([kind; 3], kind), shape, [alpha, beta], operands, SINGLE, 1)
    }

    [
        cublasHgemmBatched: F16, cublasSgemmBatched: F32, cublasDgemmBatched: F64,
        cublasCgemmBatched: C32, cublasZgemmBatched: C64, cublasCgemm3mBatched: C32,
    ]
    fn(
        call, kind: Type;
        transa: u32, transb: u32, m: Int, n: Int, k: Int, alpha: Address, a: Address, lda: Int,
        b: Address, ldb: Int, beta: Address, c: Address, ldc: Int, count: Int
    ) {
        let (shape, operands) = (([transa, transb], [m, n, k]), [(a, lda), (b, ldb), (c, ldc)]);
        gemm(call, ([kind; 3], kind), shape, [alpha, beta], operands, [Batch::Pointers; 3], count)
    }

    [
        cublasHgemmStridedBatched: F16, cublasSgemmStridedBatched: F32, cublasDgemmStridedBatched: F64,
        cublasCgemmStridedBatched: C32, cublasZgemmStridedBatched: C64, cublasCgemm3mStridedBatched: C32,
    ]
    fn(
        call, kind: Type;
        transa: u32, transb: u32, m: Int, n: Int, k: Int, alpha: Address,
        a: Address, lda: Int, stride_a: i64, b: Address, ldb: Int, stride_b: i64,
        beta: Address, c: Address, ldc: Int, stride_c: i64, count: Int
    ) {
        let (shape, operands) = (([transa, transb], [m, n, k]), [(a, lda), (b, ldb), (c, ldc)]);
        let batches = [stride_a, stride_b, stride_c].map(Batch::Strided);
        gemm(call, ([kind; 3], kind), shape, [alpha, beta], operands, batches, count)
    }

    [cublasSgemmEx: (), cublasCgemmEx: (), cublasCgemm3mEx: ()]
    fn(
        call, (): ();
        transa: u32, transb: u32, m: Int, n: Int, k: Int, alpha: Address,
        a: Address, a_type: u32, lda: Int, b: Address, b_type: u32, ldb: Int,
        beta: Address, c: Address, c_type: u32, ldc: Int
    ) {
        let (shape, operands) = (([transa, transb], [m, n, k]), [(a, lda), (b, ldb), (c, ldc)]);
        gemm(call, mixed([a_type, b_type, c_type], F32)?, shape, [alpha, beta], operands, SINGLE, 1)
    }

    [cublasGemmEx: ()]
    fn(
        call, (): ();
        transa: u32, transb: u32, m: Int, n: Int, k: Int, alpha: Address,
        a: Address, a_type: u32, lda: Int, b: Address, b_type: u32, ldb: Int,
        beta: Address, c: Address, c_type: u32, ldc: Int, compute: u32, _algorithm: i32
    ) {
        let (shape, operands) = (([transa, transb], [m, n, k]), [(a, lda), (b, ldb), (c, ldc)]);
        let types = mixed([a_type, b_type, c_type], compute_type(compute)?)?;
        gemm(call, types, shape, [alpha, beta], operands, SINGLE, 1)
    }

    [cublasGemmBatchedEx: ()]
    fn(
        call, (): ();
        transa: u32, transb: u32, m: Int, n: Int, k: Int, alpha: Address,
        a: Address, a_type: u32, lda: Int, b: Address, b_type: u32, ldb: Int,
        beta: Address, c: Address, c_type: u32, ldc: Int, count: Int, compute: u32, _algorithm: i32
    ) {
        let (shape, operands) = (([transa, transb], [m, n, k]), [(a, lda), (b, ldb), (c, ldc)]);
        let types = mixed([a_type, b_type, c_type], compute_type(compute)?)?;
        gemm(call, types, shape, [alpha, beta], operands, [Batch::Pointers; 3], count)
    }

    [cublasGemmStridedBatchedEx: ()]
    fn(
        call, (): ();
        transa: u32, transb: u32, m: Int, n: Int, k: Int, alpha: Address,
        a: Address, a_type: u32, lda: Int, stride_a: i64, b: Address, b_type: u32, ldb: Int, stride_b: i64,
        beta: Address, c: Address, c_type: u32, ldc: Int, stride_c: i64,
        count: Int, compute: u32, _algorithm: i32
    ) {
        let (shape, operands) = (([transa, transb], [m, n, k]), [(a, lda), (b, ldb), (c, ldc)]);
        let types = mixed([a_type, b_type, c_type], compute_type(compute)?)?;
        let batches = [stride_a, stride_b, stride_c].map(Batch::Strided);
        gemm(call, types, shape, [alpha, beta], operands, batches, count)
    }

    [cublasSgeam: F32, cublasDgeam: F64, cublasCgeam: C32, cublasZgeam: C64]
    fn(
        call, kind: Type;
        transa: u32, transb: u32, m: Int, n: Int, alpha: Address, a: Address, lda: Int,
        beta: Address, b: Address, ldb: Int, c: Address, ldc: Int
    ) {
        // In place, a term must be laid out as the sum is.
        let overlaps = |term, trans, leading| term == c && c != 0 && (trans != 0 || leading != ldc);
        require(!overlaps(a, transa, lda) && !overlaps(b, transb, ldb))?;
        let terms = [
            (call.scalar(alpha, kind)?, Matrix::after(transa, a, kind, (m, n), lda)?),
            (call.scalar(beta, kind)?, Matrix::after(transb, b, kind, (m, n), ldb)?),
        ];
        let c = Matrix::new(c, kind, m, n, ldc)?;
        call.submit(move |memory| {
            let mut present = Vec::new();
            for (factor, matrix) in terms {
                let factor = factor.get(memory)?;
                if factor != Value::ZERO {
                    present.push((factor, matrix.read(memory)?));
                }
            }
            let sums = c.write(memory)?;
            for column in 0..c.columns {
                for row in 0..c.rows {
                    let terms = present.iter().map(|(factor, it)| times(*factor, it.get(row, column)));
                    sums.set(row, column, terms.sum());
                }
            }
            Ok(())
        })
    }

    [cublasSdgmm: F32, cublasDdgmm: F64, cublasCdgmm: C32, cublasZdgmm: C64]
    fn(
        call, kind: Type;
        side: u32, m: Int, n: Int, a: Address, lda: Int, x: Address, incx: Int, c: Address, ldc: Int
    ) {
        require(side <= 1)?;
        let (a, c) = (Matrix::new(a, kind, m, n, lda)?, Matrix::new(c, kind, m, n, ldc)?);
        let x = Matrix::vector(x, kind, [m, n][side as usize], incx);
        call.submit(move |memory| {
            let (a, x, products) = (a.read(memory)?, x.read(memory)?, c.write(memory)?);
            for column in 0..c.columns {
                for row in 0..c.rows {
                    let factor = x.get([row, column][side as usize], 0);
                    products.set(row, column, times(factor, a.get(row, column)));
                }
            }
            Ok(())
        })
    }
}
