//! A square sparse matrix on the host.

use mini_common::{Result, filled, with_capacity};

/// The most rows, and the most entries: the kernels index with 32 bits.
pub const MAX_SIZE: u64 = i32::MAX as u64;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Entry {
    pub row: u32,
    pub column: u32,
    pub value: f64,
}

/// Compressed sparse rows, each sorted by column.
#[derive(Debug)]
pub struct Matrix {
    pub starts: Vec<u32>,
    pub columns: Vec<u32>,
    pub values: Vec<f64>,
}

impl Matrix {
    /// The bytes that a matrix takes, on the host or the device.
    pub fn bytes(rows: u64, entries: u64) -> u64 {
        4 * (rows + 1) + 12 * entries
    }

    /// Entries at the same place are added.
    pub fn assemble(rows: usize, mut entries: Vec<Entry>) -> Result<Self> {
        entries.sort_unstable_by_key(|entry| (entry.row, entry.column));
        let mut matrix = Self {
            starts: filled("the matrix", rows + 1, 0)?,
            columns: with_capacity("the matrix", entries.len())?,
            values: with_capacity("the matrix", entries.len())?,
        };
        for same in entries.chunk_by(|a, b| (a.row, a.column) == (b.row, b.column)) {
            matrix.starts[same[0].row as usize + 1] += 1;
            matrix.columns.push(same[0].column);
            matrix
                .values
                .push(same.iter().map(|entry| entry.value).sum());
        }
        for row in 0..rows {
            matrix.starts[row + 1] += matrix.starts[row];
        }
        Ok(matrix)
    }

    /// The seven-point Laplacian on a cube of `side`³ points, with zero on the boundary.
    pub fn poisson(side: u32) -> Result<Self> {
        let rows = side.pow(3);
        let mut entries = with_capacity("the matrix", 7 * rows as usize)?;
        for row in 0..rows {
            let mut add = |column, value| entries.push(Entry { row, column, value });
            add(row, 6.0);
            for stride in [1, side, side * side] {
                let position = row / stride % side;
                if position > 0 {
                    add(row - stride, -1.0);
                }
                if position + 1 < side {
                    add(row + stride, -1.0);
                }
            }
        }
        Self::assemble(rows as usize, entries)
    }

    pub fn rows(&self) -> usize {
        self.starts.len() - 1
    }

    /// The columns and values of a row's entries.
    pub fn row(&self, row: usize) -> impl Iterator<Item = (usize, f64)> {
        let span = self.starts[row] as usize..self.starts[row + 1] as usize;
        span.map(|k| (self.columns[k] as usize, self.values[k]))
    }

    pub fn get(&self, row: usize, column: usize) -> f64 {
        let (start, end) = (self.starts[row] as usize, self.starts[row + 1] as usize);
        let found = self.columns[start..end].binary_search(&(column as u32));
        found.map_or(0.0, |k| self.values[start + k])
    }

    /// Whether it is symmetric, but for the rounding of its assembly.
    pub fn is_symmetric(&self) -> bool {
        let mirrored = |row, column, a: f64| (a - self.get(column, row)).abs() <= 1e-12 * a.abs();
        (0..self.rows()).all(|row| self.row(row).all(|(column, a)| mirrored(row, column, a)))
    }

    /// Sets `r` to `(b - A x) / unit`. What each product and sum rounds off is added at the end,
    /// so that rounding cannot make a poor x look exact.
    pub fn residual(&self, b: &[f64], x: &[f64], unit: f64, r: &mut [f64]) {
        for (row, r) in r.iter_mut().enumerate() {
            let (mut sum, mut lost) = (b[row] / unit, 0.0);
            for (column, a) in self.row(row) {
                let x = -x[column] / unit;
                let (term, before) = (a * x, sum);
                sum += term;
                let added = sum - before;
                lost += a.mul_add(x, -term) + ((before - (sum - added)) + (term - added));
            }
            *r = sum + lost;
        }
    }
}
