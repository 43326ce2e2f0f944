//! The system A x = b, admitted only if the host has the memory to solve it.

use std::path::Path;

use mini_common::{Budget, Error, Result, Text, filled};

use crate::market::Header;
use crate::matrix::{Entry, Matrix};

/// The right-hand side, the solution, its residual and a copy from the device.
const HOST_VECTORS: u64 = 4;

pub fn poisson(side: u32) -> Result<Matrix> {
    let rows = u64::from(side).pow(3);
    admit(rows, 7 * rows)?;
    Matrix::poisson(side)
}

pub fn read_matrix(path: &Path) -> Result<Matrix> {
    let mut text = Text::open(path)?;
    let header = Header::read(&mut text)?;
    let Header { rows, columns, .. } = header;
    if rows != columns {
        let message = format!("the matrix is {rows} x {columns}, not square");
        return Err(text.error(message, "give the matrix first, and the vector with --rhs"));
    }
    admit(rows, header.entries()).map_err(|error| text.error(error.message, error.help))?;
    if header.entries() < rows {
        let message = format!("the matrix is singular: it has fewer entries than its {rows} rows");
        return Err(text.error(message, "check the line of sizes"));
    }

    let matrix = Matrix::assemble(rows as usize, header.read_entries(&mut text)?)?;
    match (0..matrix.rows()).find(|&row| matrix.row(row).all(|(_, value)| value == 0.0)) {
        Some(row) => Err(Error::new(
            format!(
                "the matrix in {} is singular: row {} is zero",
                path.display(),
                row + 1
            ),
            "every unknown needs an equation; check the boundary conditions",
        )),
        None => Ok(matrix),
    }
}

/// Reads one column, or one row, of `rows` values.
pub fn read_vector(path: &Path, rows: usize) -> Result<Vec<f64>> {
    let mut text = Text::open(path)?;
    let header = Header::read(&mut text)?;
    let shape = [header.rows, header.columns];
    if shape != [rows as u64, 1] && shape != [1, rows as u64] {
        let message = format!("the right-hand side is {} x {}", shape[0], shape[1]);
        return Err(text.error(
            message,
            format!("the matrix needs one column of {rows} rows"),
        ));
    }
    Budget::detect(1)
        .require(
            "the right-hand side",
            header.entries() * size_of::<Entry>() as u64,
        )
        .map_err(|error| text.error(error.message, error.help))?;

    let mut vector = filled("the right-hand side", rows, 0.0)?;
    for entry in header.read_entries(&mut text)? {
        vector[entry.row.max(entry.column) as usize] += entry.value;
    }
    Ok(vector)
}

fn admit(rows: u64, entries: u64) -> Result<()> {
    // The list of entries is freed before the vectors are made.
    let passing = (entries * size_of::<Entry>() as u64).max(8 * HOST_VECTORS * rows);
    let what = format_args!("a matrix of {rows} rows and {entries} entries");
    Budget::detect(1).require(what, Matrix::bytes(rows, entries) + passing)
}
