//! Scalars, vectors and dense matrices: where a call says they are, and their elements later.

use shakedown_cuda::types::Address;
use shakedown_routines::{Access, Array, Memory, Stopped, Type, Value};

use crate::status::{Result, Status, require, size};

type Opened<T> = std::result::Result<T, Stopped>;

#[derive(Clone, Copy)]
pub enum Scalar {
    Known(Value),
    /// It is read when the work runs.
    OnDevice(Address, Type),
}

impl Scalar {
    pub const ZERO: Self = Self::Known(Value::ZERO);
    pub const ONE: Self = Self::Known(Value::ONE);

    pub fn new(pointer: Address, kind: Type, on_device: bool) -> Result<Self> {
        require(pointer != 0)?;
        Ok(match on_device {
            true => Self::OnDevice(pointer, kind),
            // SAFETY: the caller passes a scalar of that type.
            false => Self::Known(unsafe { kind.read(pointer as *const u8) }),
        })
    }

    pub fn get(self, memory: &Memory) -> Opened<Value> {
        match self {
            Self::Known(value) => Ok(value),
            Self::OnDevice(address, kind) => memory.read(address, kind),
        }
    }
}

/// A `cublasOperation_t`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Operation {
    None,
    Transpose,
    Adjoint,
}

impl Operation {
    pub fn from_code(code: u32) -> Result<Self> {
        let all = [Self::None, Self::Transpose, Self::Adjoint];
        (all.get(code as usize).copied()).ok_or(Status::INVALID_VALUE)
    }

    /// The shape that it turns this one into.
    pub fn shape<T>(self, rows: T, columns: T) -> (T, T) {
        match self {
            Self::None => (rows, columns),
            _ => (columns, rows),
        }
    }
}

/// How the matrices of a batch are found.
#[derive(Clone, Copy)]
pub enum Batch {
    /// They are this many elements apart.
    Strided(i64),
    /// The address is that of their addresses.
    Pointers,
}

/// A vector is a matrix of one column.
#[derive(Clone, Copy)]
pub struct Matrix {
    address: Address,
    pub kind: Type,
    pub rows: usize,
    pub columns: usize,
    /// These lead to the next row and column. With a negative one, the last comes first in memory.
    steps: [i64; 2],
    conjugate: bool,
    batch: Batch,
}

impl Matrix {
    /// Its columns are `leading` elements apart.
    pub fn new(
        address: Address,
        kind: Type,
        rows: i64,
        columns: i64,
        leading: i64,
    ) -> Result<Self> {
        require(leading >= rows.max(1))?;
        Ok(Self {
            columns: size(columns)?,
            steps: [1, leading],
            ..Self::vector(address, kind, size(rows)? as i64, 1)
        })
    }

    /// The matrix that has this shape after the operation with that code.
    pub fn after(
        code: u32,
        address: Address,
        kind: Type,
        (rows, columns): (i64, i64),
        leading: i64,
    ) -> Result<Self> {
        let operation = Operation::from_code(code)?;
        let (rows, columns) = operation.shape(rows, columns);
        Ok(Self::new(address, kind, rows, columns, leading)?.apply(operation))
    }

    /// With a negative length it is empty.
    pub fn vector(address: Address, kind: Type, length: i64, increment: i64) -> Self {
        Self {
            address,
            kind,
            rows: length.max(0) as usize,
            columns: 1,
            steps: [increment, 0],
            conjugate: false,
            batch: Batch::Strided(0),
        }
    }

    /// A vector of level 2, where an increment of zero is an error.
    pub fn strict_vector(
        address: Address,
        kind: Type,
        length: i64,
        increment: i64,
    ) -> Result<Self> {
        require(length >= 0 && increment != 0)?;
        Ok(Self::vector(address, kind, length, increment))
    }

    pub fn apply(self, operation: Operation) -> Self {
        let (rows, columns) = operation.shape(self.rows, self.columns);
        Self {
            rows,
            columns,
            steps: operation.shape(self.steps[0], self.steps[1]).into(),
            conjugate: self.conjugate
                != (operation == Operation::Adjoint && self.kind.is_complex()),
            ..self
        }
    }

    pub fn batched(self, batch: Batch) -> Self {
        Self { batch, ..self }
    }

    pub fn is_empty(&self) -> bool {
        self.rows == 0 || self.columns == 0
    }

    pub fn read<'a>(&self, memory: &'a Memory) -> Opened<Elements<'a>> {
        self.open(memory, 0, Access::Read)
    }

    pub fn write<'a>(&self, memory: &'a Memory) -> Opened<Elements<'a>> {
        self.open(memory, 0, Access::Write)
    }

    /// Returns the elements of one item of the batch.
    pub fn open<'a>(
        &self,
        memory: &'a Memory,
        item: usize,
        access: Access,
    ) -> Opened<Elements<'a>> {
        let address = match self.batch {
            Batch::Pointers => memory.pointer(self.address, item)?,
            Batch::Strided(stride) => {
                let offset = stride.wrapping_mul((item * self.kind.size()) as i64);
                self.address.wrapping_add_signed(offset)
            }
        };
        let (mut first, mut length) = (0_usize, 1_usize);
        for (count, step) in [self.rows, self.columns].into_iter().zip(self.steps) {
            let extent = count
                .saturating_sub(1)
                .saturating_mul(step.unsigned_abs() as usize);
            length = length.saturating_add(extent);
            first = first.saturating_add(if step < 0 { extent } else { 0 });
        }
        let length = if self.is_empty() { 0 } else { length };
        Ok(Elements {
            array: memory.array(address, self.kind, length, access)?,
            first,
            steps: self.steps,
            conjugate: self.conjugate,
        })
    }
}

#[derive(Clone, Copy)]
pub struct Elements<'a> {
    pub array: Array<'a>,
    first: usize,
    pub steps: [i64; 2],
    conjugate: bool,
}

impl Elements<'_> {
    pub fn index(&self, row: usize, column: usize) -> usize {
        (self.first as i64 + row as i64 * self.steps[0] + column as i64 * self.steps[1]) as usize
    }

    pub fn get(&self, row: usize, column: usize) -> Value {
        let value = self.array.get(self.index(row, column));
        if self.conjugate { value.conj() } else { value }
    }

    pub fn set(&self, row: usize, column: usize, value: Value) {
        self.array.set(self.index(row, column), value);
    }
}
