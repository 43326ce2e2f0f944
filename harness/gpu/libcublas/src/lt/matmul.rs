//! `cublasLtMatmul`, and the choice among its algorithms, of which there is one.

use std::f64::consts::FRAC_2_PI;

use shakedown_cuda::types::Address;
use shakedown_cuda::{Handle, In, Out};
use shakedown_routines::Type;

use super::descriptors::{Algorithm, Descriptor, Layout, Matmul};
use crate::handle::{bind, counted, submit};
use crate::operand::{Batch, Matrix, Operation, Scalar};
use crate::precision::{compute_type, data_type, scale_type};
use crate::product::Product;
use crate::status::{Result, Status, lacks, require, size};

/// The handle holds nothing, so a `cublasHandle_t` serves as one too, as NVIDIA documents.
const HANDLE: usize = 0xb1a5_1700;

/// `cublasLtMatmulHeuristicResult_t`.
#[repr(C)]
struct Choice {
    algorithm: Algorithm,
    workspace: usize,
    status: Status,
    waves: f32,
    reserved: [i32; 4],
}

impl Choice {
    fn of(algorithm: Algorithm) -> Self {
        Self {
            algorithm,
            workspace: 0,
            status: Status::SUCCESS,
            waves: 1.0,
            reserved: [0; 4],
        }
    }
}

fn check_handle(handle: usize) -> Result {
    (handle != 0).then_some(()).ok_or(Status::NOT_INITIALIZED)
}

fn matrix(address: Address, layout: Layout, operation: i64) -> Result<Matrix> {
    let kind = data_type(layout.get(Layout::TYPE) as u32)?;
    let [rows, columns, leading] =
        [Layout::ROWS, Layout::COLUMNS, Layout::LEADING].map(|it| layout.get(it));
    let batch = match layout.get(Layout::BATCH_MODE) {
        0 => Batch::Strided(layout.get(Layout::BATCH_STRIDE)),
        1 => Batch::Pointers,
        _ => return Err(lacks("cublasLtMatmul with grouped matrices")),
    };
    let matrix = match (layout.get(Layout::ORDER), layout.get(Layout::PLANE_OFFSET)) {
        (0, 0) => Matrix::new(address, kind, rows, columns, leading)?,
        (1, 0) => Matrix::new(address, kind, columns, rows, leading)?.apply(Operation::Transpose),
        _ => return Err(lacks("cublasLtMatmul with a tiled or planar matrix")),
    };
    Ok(matrix
        .apply(Operation::from_code(operation as u32)?)
        .batched(batch))
}

fn relu(x: f64) -> f64 {
    if x < 0.0 { 0.0 } else { x }
}

/// NVIDIA documents this approximation.
fn gelu(x: f64) -> f64 {
    0.5 * x * (1.0 + (FRAC_2_PI.sqrt() * (x + 0.044715 * x.powi(3))).tanh())
}

/// Returns the work, with no scalars yet, and their type. The operands are A, B, C and D.
fn describe(
    matmul: Matmul,
    addresses: [Address; 4],
    layouts: [In<Layout>; 4],
) -> Result<(Product, Type)> {
    let defaults = Matmul::new(&[]);
    if let Some(attribute) =
        (Matmul::LACKING.iter()).find(|&&it| matmul.get(it) != defaults.get(it))
    {
        return Err(lacks(&format!(
            "cublasLtMatmul with attribute {attribute} set"
        )));
    }
    let [a, b, c, d] = layouts.map(|layout| layout.get().copied());
    // C may be left out where beta is zero.
    let layouts = [a?, b?, c.or(d)?, d?];
    let a = matrix(addresses[0], layouts[0], matmul.get(Matmul::TRANSA))?;
    let b = matrix(addresses[1], layouts[1], matmul.get(Matmul::TRANSB))?;
    let (c, d) = (
        matrix(addresses[2], layouts[2], 0)?,
        matrix(addresses[3], layouts[3], 0)?,
    );
    let shape = (a.rows, b.columns);
    require(a.columns == b.rows && shape == (c.rows, c.columns) && shape == (d.rows, d.columns))?;
    let count = layouts[3].get(Layout::BATCH_COUNT);
    // An operand that has one matrix shares it with the whole batch.
    let share = |matrix: Matrix, layout: Layout| match layout.get(Layout::BATCH_COUNT) {
        own if own == count => Ok(matrix),
        1 if layout.get(Layout::BATCH_MODE) == 0 => Ok(matrix.batched(Batch::Strided(0))),
        _ => Err(Status::INVALID_VALUE),
    };
    let (a, b, c) = (
        share(a, layouts[0])?,
        share(b, layouts[1])?,
        share(c, layouts[2])?,
    );

    let compute = compute_type(matmul.get(Matmul::COMPUTE_TYPE) as u32)?;
    let scale = data_type(matmul.get(Matmul::SCALE_TYPE) as u32)?;
    let is_quantised = compute == Type::I32 && [a.kind, b.kind, d.kind] == [Type::I8; 3];
    let wanted = if is_quantised {
        Type::F32
    } else {
        scale_type(compute, [a.kind, b.kind], d.kind)?
    };
    if scale != wanted || c.kind != d.kind {
        return Err(Status::NOT_SUPPORTED);
    }

    const BIAS: i64 = 4;
    let epilogue = matmul.get(Matmul::EPILOGUE);
    let activation: Option<fn(f64) -> f64> = match epilogue & !BIAS {
        0 | 1 => None,
        2 => Some(relu),
        32 => Some(gelu),
        _ => return Err(lacks(&format!("cublasLtMatmul with epilogue {epilogue}"))),
    };
    let bias_type = match matmul.get(Matmul::BIAS_TYPE) {
        -1 if is_quantised => scale,
        -1 => d.kind,
        code => data_type(code as u32)?,
    };
    let bias = Matrix::vector(
        matmul.get(Matmul::BIAS) as Address,
        bias_type,
        d.rows as i64,
        1,
    );
    let bias = (epilogue & BIAS != 0)
        .then(|| bias.batched(Batch::Strided(matmul.get(Matmul::BIAS_STRIDE))));
    let plain = Product::new(Scalar::ZERO, a, b, Scalar::ZERO, c, size(count)?);
    Ok((
        Product {
            d,
            bias,
            activation,
            ..plain
        },
        scale,
    ))
}

#[unsafe(no_mangle)]
extern "C" fn cublasLtMatmul(
    handle: usize,
    matmul: In<Matmul>,
    alpha: Address,
    a: Address,
    a_layout: In<Layout>,
    b: Address,
    b_layout: In<Layout>,
    beta: Address,
    c: Address,
    c_layout: In<Layout>,
    d: Address,
    d_layout: In<Layout>,
    _algorithm: In<Algorithm>,
    _workspace: Address,
    _workspace_size: usize,
    stream: Handle,
) -> Status {
    counted(|| {
        check_handle(handle)?;
        let (matmul, layouts) = (*matmul.get()?, [a_layout, b_layout, c_layout, d_layout]);
        let (mut product, scale) = describe(matmul, [a, b, c, d], layouts)?;
        let on_device = match matmul.get(Matmul::POINTER_MODE) {
            mode @ (0 | 1) => mode == 1,
            _ => return Err(lacks("cublasLtMatmul with a vector for alpha")),
        };
        product.alpha = Scalar::new(alpha, scale, on_device)?;
        product.beta = Scalar::new(beta, scale, on_device)?;
        submit("cublasLtMatmul", stream, move |memory| product.run(memory))
    })
}

exports! {
    fn cublasLtCreate(result: Out<usize>) {
        bind().map_err(Status::of_start)?;
        Ok(result.set(HANDLE)?)
    }

    fn cublasLtDestroy(handle: usize) {
        check_handle(handle)
    }

    fn cublasLtMatmulAlgoGetHeuristic(
        handle: usize, matmul: In<Matmul>, a: In<Layout>, b: In<Layout>, c: In<Layout>, d: In<Layout>,
        _preference: Address, wanted: i32, choices: Out<Choice>, found: Out<i32>
    ) {
        check_handle(handle)?;
        require(wanted > 0)?;
        found.set(0)?;
        describe(*matmul.get()?, [0; 4], [a, b, c, d])?;
        choices.set(Choice::of(Algorithm::new(&[])))?;
        Ok(found.set(1)?)
    }

    fn cublasLtMatmulAlgoCheck(
        handle: usize, matmul: In<Matmul>, a: In<Layout>, b: In<Layout>, c: In<Layout>, d: In<Layout>,
        algorithm: In<Algorithm>, choice: Out<Choice>
    ) {
        check_handle(handle)?;
        describe(*matmul.get()?, [0; 4], [a, b, c, d])?;
        Ok(choice.set(Choice::of(*algorithm.get()?))?)
    }

    fn cublasLtMatmulAlgoGetIds(
        handle: usize, _compute: u32, _scale: u32, _a: u32, _b: u32, _c: u32, _d: u32,
        wanted: i32, ids: Out<i32>, found: Out<i32>
    ) {
        check_handle(handle)?;
        require(wanted > 0)?;
        ids.set(0)?;
        Ok(found.set(1)?)
    }

    fn cublasLtMatmulAlgoInit(
        handle: usize, _compute: u32, _scale: u32, _a: u32, _b: u32, _c: u32, _d: u32,
        id: i32, result: Out<Algorithm>
    ) {
        check_handle(handle)?;
        Ok(result.set(Algorithm::new(&[(0, id.into())]))?)
    }
}
