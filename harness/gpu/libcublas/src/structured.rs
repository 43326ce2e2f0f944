//! Matrices of which only a band or a triangle is stored, as level 2 has them.

use std::ops::Range;

use shakedown_cuda::types::Address;
use shakedown_routines::{Access, Array, Memory, Stopped, Type, Value, times};

use crate::operand::{Elements, Operation};
use crate::status::{Result, require, size};

#[derive(Clone, Copy)]
pub enum Storage {
    /// The columns are this many elements apart.
    Full(i64),
    /// Each column holds only so many diagonals beside the main one.
    Band {
        diagonals: i64,
        leading: i64,
    },
    Packed,
}

/// What is where nothing is stored.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Form {
    Zero,
    /// The diagonal is not read either, and is all ones.
    UnitDiagonal,
    Symmetric,
    Hermitian,
}

#[derive(Clone, Copy)]
pub struct Structured {
    address: Address,
    kind: Type,
    /// These are as it is stored, before `operation`.
    shape: (usize, usize),
    below: usize,
    above: usize,
    storage: Storage,
    form: Form,
    operation: Operation,
}

impl Structured {
    /// `fill` is a `cublasFillMode_t`.
    pub fn triangle(
        address: Address,
        kind: Type,
        n: i64,
        fill: u32,
        storage: Storage,
        form: Form,
    ) -> Result<Self> {
        let width = match storage {
            Storage::Full(leading) => require(leading >= n.max(1)).and(size(n)),
            Storage::Band { diagonals, leading } => {
                require(leading > diagonals).and(size(diagonals))
            }
            Storage::Packed => size(n),
        }?;
        require(fill <= 1)?;
        let (below, above) = if fill == 0 { (width, 0) } else { (0, width) };
        Ok(Self {
            address,
            kind,
            shape: (size(n)?, size(n)?),
            below,
            above,
            storage,
            form,
            operation: Operation::None,
        })
    }

    pub fn band(
        address: Address,
        kind: Type,
        (m, n): (i64, i64),
        (below, above): (i64, i64),
        leading: i64,
    ) -> Result<Self> {
        let diagonals = below.saturating_add(above);
        require(leading > diagonals)?;
        Ok(Self {
            address,
            kind,
            shape: (size(m)?, size(n)?),
            below: size(below)?,
            above: size(above)?,
            storage: Storage::Band { diagonals, leading },
            form: Form::Zero,
            operation: Operation::None,
        })
    }

    pub fn apply(self, operation: Operation) -> Self {
        Self { operation, ..self }
    }

    pub fn shape(&self) -> (usize, usize) {
        self.operation.shape(self.shape.0, self.shape.1)
    }

    fn stored_rows(&self, column: usize) -> Range<usize> {
        column.saturating_sub(self.above)..self.shape.0.min(column.saturating_add(self.below + 1))
    }

    fn index(&self, row: usize, column: usize) -> usize {
        let after = |leading: i64, within| {
            column
                .saturating_mul(leading as usize)
                .saturating_add(within)
        };
        match self.storage {
            Storage::Full(leading) => after(leading, row),
            Storage::Band { leading, .. } => after(leading, self.above + row - column),
            Storage::Packed if self.below == 0 => column.saturating_mul(column + 1) / 2 + row,
            Storage::Packed => column.saturating_mul(2 * self.shape.0 - column - 1) / 2 + row,
        }
    }

    /// The matrix must not be empty.
    pub fn open<'a>(
        &self,
        memory: &'a Memory,
        access: Access,
    ) -> std::result::Result<Entries<'a>, Stopped> {
        let column = self.shape.1.min(self.shape.0.saturating_add(self.above)) - 1;
        let last = self.index(self.stored_rows(column).end - 1, column);
        let array = memory.array(self.address, self.kind, last.saturating_add(1), access)?;
        Ok(Entries { of: *self, array })
    }
}

pub struct Entries<'a> {
    of: Structured,
    array: Array<'a>,
}

impl Entries<'_> {
    /// The columns of a row that are not known to be zero.
    fn columns(&self, row: usize) -> Range<usize> {
        let Structured { below, above, .. } = self.of;
        let (below, above) = match self.of.form {
            Form::Symmetric | Form::Hermitian => (below.max(above), below.max(above)),
            _ => self.of.operation.shape(below, above),
        };
        row.saturating_sub(below)..self.of.shape().1.min(row.saturating_add(above + 1))
    }

    fn get(&self, row: usize, column: usize) -> Value {
        let Structured {
            form, operation, ..
        } = self.of;
        let (row, column) = operation.shape(row, column);
        let stored = |row, column| self.array.get(self.of.index(row, column));
        let value = match form {
            Form::UnitDiagonal if row == column => Value::ONE,
            Form::Hermitian if row == column => stored(row, column).re.into(),
            _ if self.of.stored_rows(column).contains(&row) => stored(row, column),
            Form::Hermitian => stored(column, row).conj(),
            _ => stored(column, row),
        };
        match operation {
            Operation::Adjoint => value.conj(),
            _ => value,
        }
    }

    pub fn row_times(&self, row: usize, x: &Elements) -> Value {
        let terms = self.columns(row);
        terms
            .map(|column| times(self.get(row, column), x.get(column, 0)))
            .sum()
    }

    /// The rows of a triangle, from the one that has only its diagonal.
    fn rows_from_tip(&self) -> impl DoubleEndedIterator<Item = usize> {
        let (below, _) = self.of.operation.shape(self.of.below, self.of.above);
        let n = self.of.shape.0;
        (0..n).map(move |row| if below > 0 { row } else { n - 1 - row })
    }

    /// Replaces `x` with the triangle times `x`.
    pub fn multiply(&self, x: &Elements) {
        for row in self.rows_from_tip().rev() {
            x.set(row, 0, self.row_times(row, x));
        }
    }

    /// Replaces `x` with the triangle's inverse times `x`.
    pub fn solve(&self, x: &Elements) {
        for row in self.rows_from_tip() {
            let rest = x.get(row, 0);
            let known = self.columns(row).filter(|&column| column != row);
            let known = known.map(|column| times(self.get(row, column), x.get(column, 0)));
            let (rest, diagonal) = (rest - known.sum::<Value>(), self.get(row, row));
            let value = match diagonal.im {
                0.0 => rest / diagonal.re,
                _ => rest.fdiv(diagonal),
            };
            x.set(row, 0, value);
        }
    }

    /// Adds a term to each element that is stored.
    pub fn add(&self, term: impl Fn(usize, usize) -> Value) {
        for column in 0..self.of.shape.1 {
            for row in self.of.stored_rows(column) {
                let mut value = self.get(row, column) + term(row, column);
                if row == column && self.of.form == Form::Hermitian {
                    value.im = 0.0;
                }
                self.array.set(self.of.index(row, column), value);
            }
        }
    }
}
