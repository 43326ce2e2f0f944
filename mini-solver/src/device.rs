//! The matrix on the GPU, and the operations that Krylov methods are made of.

use mini_common::cudarc::driver::CudaSlice;
use mini_common::{Gpu, Kernel, Progress, Result, Source, launch, with_capacity};

use crate::matrix::Matrix;

pub const KERNELS: Source = Source {
    program: env!("CARGO_PKG_NAME"),
    code: include_str!("kernels.cu"),
    options: &[],
};

/// The diagonal, and the most that a method holds.
const VECTORS: u64 = 8;
const MOST_DOT_WARPS: u32 = 2048;

/// As many values as the matrix has rows. Only [`Device`] makes one, so every launch below
/// passes buffers of the length that it states.
pub struct Vector(CudaSlice<f64>);

pub struct Device<'a> {
    gpu: &'a Gpu,
    rows: u32,
    starts: CudaSlice<u32>,
    columns: CudaSlice<u32>,
    values: CudaSlice<f64>,
    diagonal: CudaSlice<f64>,
    sums: CudaSlice<f64>,
    progress: Progress,
    multiply: Kernel,
    combine: Kernel,
    divide: Kernel,
    dot: Kernel,
}

impl<'a> Device<'a> {
    pub fn new(gpu: &'a Gpu, matrix: &Matrix) -> Result<Self> {
        let progress = Progress::new(gpu)?;
        let module = gpu.load(&KERNELS)?;
        let kernel = |name| Kernel::new(gpu, &module, name, 8);

        let rows = matrix.rows() as u64;
        let bytes = Matrix::bytes(rows, matrix.values.len() as u64) + 8 * VECTORS * rows;
        gpu.require("the matrix and its vectors", bytes)?;
        // A row with no diagonal entry goes unpreconditioned.
        let mut diagonal = with_capacity("the diagonal", matrix.rows())?;
        let entries = (0..matrix.rows()).map(|row| matrix.get(row, row));
        diagonal.extend(entries.map(|value| if value == 0.0 { 1.0 } else { value }));
        let dot_warps = (rows as u32).div_ceil(256).min(MOST_DOT_WARPS);

        Ok(Self {
            gpu,
            rows: rows as u32,
            starts: gpu.upload("the matrix", &matrix.starts)?,
            columns: gpu.upload("the matrix", &matrix.columns)?,
            values: gpu.upload("the matrix", &matrix.values)?,
            diagonal: gpu.upload("the diagonal", &diagonal)?,
            sums: gpu.zeros("partial sums", dot_warps as usize)?,
            progress,
            multiply: kernel("multiply")?,
            combine: kernel("combine")?,
            divide: kernel("divide")?,
            dot: kernel("dot")?,
        })
    }

    pub fn zeros(&self) -> Result<Vector> {
        self.gpu.zeros("a vector", self.rows as usize).map(Vector)
    }

    pub fn upload(&self, host: &[f64]) -> Result<Vector> {
        let mut vector = self.zeros()?;
        self.gpu.write("a vector", host, &mut vector.0)?;
        Ok(vector)
    }

    pub fn download(&self, vector: &Vector, host: &mut [f64]) -> Result<()> {
        self.gpu.read("the solution", &vector.0, host)
    }

    /// y = A x
    pub fn multiply(&self, x: &Vector, y: &mut Vector) -> Result<()> {
        let Self {
            gpu,
            rows,
            starts,
            columns,
            values,
            ..
        } = self;
        let (x, y, progress) = (&x.0, &mut y.0, self.progress.argument());
        // SAFETY: see `Vector`; the reader has checked that every column is below `rows`.
        unsafe {
            launch!(
                gpu,
                self.multiply,
                *rows,
                rows,
                starts,
                columns,
                values,
                x,
                y,
                progress
            )
        }?;
        self.progress.show("matrix products");
        Ok(())
    }

    /// y = a x + b y
    pub fn combine(&self, a: f64, x: &Vector, b: f64, y: &mut Vector) -> Result<()> {
        let Self { gpu, rows, .. } = self;
        // SAFETY: see `Vector`.
        unsafe { launch!(gpu, self.combine, *rows, rows, &a, &x.0, &b, &mut y.0) }
    }

    /// Jacobi's preconditioner: y = x / diag(A)
    pub fn precondition(&self, x: &Vector, y: &mut Vector) -> Result<()> {
        let Self { gpu, rows, .. } = self;
        // SAFETY: see `Vector`.
        unsafe {
            launch!(
                gpu,
                self.divide,
                *rows,
                rows,
                &x.0,
                &self.diagonal,
                &mut y.0
            )
        }
    }

    pub fn dot(&self, x: &Vector, y: &Vector) -> Result<f64> {
        let Self {
            gpu, rows, sums, ..
        } = self;
        let warps = sums.len() as u32;
        // SAFETY: see `Vector`; `sums` has a place for each warp.
        unsafe { launch!(gpu, self.dot, 32 * warps, rows, &x.0, &y.0, &warps, sums) }?;
        let mut host = vec![0.0; sums.len()];
        gpu.read("an iteration", sums, &mut host)?;
        Ok(host.iter().sum())
    }

    pub fn norm(&self, x: &Vector) -> Result<f64> {
        self.dot(x, x).map(f64::sqrt)
    }
}
