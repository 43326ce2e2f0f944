//! `D = activation(alpha A B + beta C + bias)`, for each item of a batch.
//!
//! The operands are converted a tile at a time, so the memory that this takes is bounded.

use std::ops::Range;

use matrixmultiply::CGemmOption::Standard;
use shakedown_routines::{Access, Memory, Stopped, Type, Value, times};

use crate::operand::{Elements, Matrix, Scalar};

const TILE: usize = 384;

#[derive(Clone, Copy)]
pub struct Product {
    pub alpha: Scalar,
    pub a: Matrix,
    pub b: Matrix,
    pub beta: Scalar,
    pub c: Matrix,
    pub d: Matrix,
    /// It has an element for each row.
    pub bias: Option<Matrix>,
    pub activation: Option<fn(f64) -> f64>,
    pub count: usize,
}

impl Product {
    /// The result replaces `c`.
    pub fn new(alpha: Scalar, a: Matrix, b: Matrix, beta: Scalar, c: Matrix, count: usize) -> Self {
        Self {
            alpha,
            a,
            b,
            beta,
            c,
            d: c,
            bias: None,
            activation: None,
            count,
        }
    }

    pub fn is_empty(&self) -> bool {
        self.d.is_empty() || self.count == 0
    }

    pub fn run(&self, memory: &Memory) -> Result<(), Stopped> {
        match self.a.kind {
            Type::F16 | Type::BF16 | Type::F32 => self.run_in::<f32>(memory),
            Type::C32 | Type::C64 => self.run_in::<Value>(memory),
            // Sums of products of bytes are exact in this type.
            _ => self.run_in::<f64>(memory),
        }
    }

    fn run_in<T: Number>(&self, memory: &Memory) -> Result<(), Stopped> {
        let (alpha, beta) = (self.alpha.get(memory)?, self.beta.get(memory)?);
        // As in every BLAS, an operand whose factor is zero is not read.
        let depth = if alpha == Value::ZERO {
            0
        } else {
            self.a.columns
        };
        let [mut left, mut right, mut sums] = [(); 3].map(|()| Vec::<T>::new());
        for item in 0..self.count {
            let read = |matrix: Matrix| matrix.open(memory, item, Access::Read);
            let factors = (depth > 0).then(|| Ok((read(self.a)?, read(self.b)?)));
            let factors = factors.transpose()?;
            let c = (beta != Value::ZERO).then(|| read(self.c)).transpose()?;
            let bias = self.bias.map(read).transpose()?;
            let d = self.d.open(memory, item, Access::Write)?;
            for columns in tiles(self.d.columns) {
                for rows in tiles(self.d.rows) {
                    sums.clear();
                    sums.resize(rows.len() * columns.len(), T::default());
                    for ((a, b), inner) in factors.iter().cycle().zip(tiles(depth)) {
                        let a = Tile::gather(a, &rows, &inner, &mut left);
                        let b = Tile::gather(b, &inner, &columns, &mut right);
                        let shape = [rows.len(), inner.len(), columns.len()];
                        // SAFETY: the tiles and the sums have just been given that shape.
                        unsafe { T::multiply_add(shape, a, b, sums.as_mut_ptr()) };
                    }
                    for (column, sums) in columns.clone().zip(sums.chunks(rows.len())) {
                        for (row, sum) in rows.clone().zip(sums) {
                            let mut value = times(alpha, sum.value());
                            if let Some(c) = &c {
                                value += times(beta, c.get(row, column));
                            }
                            if let Some(bias) = &bias {
                                value += bias.get(row, 0);
                            }
                            if let Some(activation) = self.activation {
                                value.re = activation(value.re);
                            }
                            d.set(row, column, value);
                        }
                    }
                }
            }
        }
        Ok(())
    }
}

fn tiles(count: usize) -> impl Iterator<Item = Range<usize>> {
    (0..count)
        .step_by(TILE)
        .map(move |start| start..count.min(start + TILE))
}

struct Tile<T> {
    start: *const T,
    steps: [isize; 2],
}

impl<T: Number> Tile<T> {
    /// Copies a part of a matrix into `buffer`, in the order that the matrix has in memory.
    fn gather(
        from: &Elements,
        rows: &Range<usize>,
        columns: &Range<usize>,
        buffer: &mut Vec<T>,
    ) -> Self {
        buffer.resize(rows.len() * columns.len(), T::default());
        let steps = if from.steps[1] == 1 {
            for (row, line) in rows.clone().zip(buffer.chunks_mut(columns.len())) {
                T::read_line(from, [row, columns.start], 1, line);
            }
            [columns.len() as isize, 1]
        } else {
            for (column, line) in columns.clone().zip(buffer.chunks_mut(rows.len())) {
                T::read_line(from, [rows.start, column], 0, line);
            }
            [1, rows.len() as isize]
        };
        let start = buffer.as_ptr();
        Self { start, steps }
    }
}

/// A type in which products are summed.
trait Number: Copy + Default {
    fn of(value: Value) -> Self;

    fn value(self) -> Value;

    /// Adds `a b` to `sums`, whose columns are packed.
    ///
    /// # Safety
    ///
    /// `a` has `m` by `k` elements, `b` has `k` by `n`, and `sums` has `m` by `n`.
    unsafe fn multiply_add(shape: [usize; 3], a: Tile<Self>, b: Tile<Self>, sums: *mut Self);

    fn read_line(from: &Elements, start: [usize; 2], axis: usize, line: &mut [Self]) {
        read_each(from, start, axis, line);
    }
}

fn read_each<T: Number>(from: &Elements, mut at: [usize; 2], axis: usize, line: &mut [T]) {
    for element in line {
        *element = T::of(from.get(at[0], at[1]));
        at[axis] += 1;
    }
}

impl Number for f32 {
    fn of(value: Value) -> Self {
        value.re as f32
    }

    fn value(self) -> Value {
        f64::from(self).into()
    }

    unsafe fn multiply_add([m, k, n]: [usize; 3], a: Tile<Self>, b: Tile<Self>, sums: *mut Self) {
        let (([ra, ca], a), ([rb, cb], b)) = ((a.steps, a.start), (b.steps, b.start));
        // SAFETY: the caller's promise.
        unsafe { matrixmultiply::sgemm(m, k, n, 1., a, ra, ca, b, rb, cb, 1., sums, 1, m as _) }
    }

    fn read_line(from: &Elements, start: [usize; 2], axis: usize, line: &mut [Self]) {
        match from.steps[axis] {
            1 => from.array.get_singles(from.index(start[0], start[1]), line),
            _ => read_each(from, start, axis, line),
        }
    }
}

impl Number for f64 {
    fn of(value: Value) -> Self {
        value.re
    }

    fn value(self) -> Value {
        self.into()
    }

    unsafe fn multiply_add([m, k, n]: [usize; 3], a: Tile<Self>, b: Tile<Self>, sums: *mut Self) {
        let (([ra, ca], a), ([rb, cb], b)) = ((a.steps, a.start), (b.steps, b.start));
        // SAFETY: the caller's promise.
        unsafe { matrixmultiply::dgemm(m, k, n, 1., a, ra, ca, b, rb, cb, 1., sums, 1, m as _) }
    }
}

impl Number for Value {
    fn of(value: Value) -> Self {
        value
    }

    fn value(self) -> Value {
        self
    }

    unsafe fn multiply_add([m, k, n]: [usize; 3], a: Tile<Self>, b: Tile<Self>, sums: *mut Self) {
        let (([ra, ca], a), ([rb, cb], b)) = ((a.steps, a.start.cast()), (b.steps, b.start.cast()));
        let (one, sums) = ([1., 0.], sums.cast());
        // SAFETY: the caller's promise, and a complex number is laid out as its two parts.
        unsafe {
            matrixmultiply::zgemm(
                Standard, Standard, m, k, n, one, a, ra, ca, b, rb, cb, one, sums, 1, m as _,
            )
        }
    }
}
