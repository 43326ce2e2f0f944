//! The types of elements, and one kind of number that can hold any of them.

use half::{bf16, f16};
use num_complex::{Complex32, Complex64};

pub type Value = Complex64;

/// A product in which real numbers stay real, even if one is infinite.
#[inline]
pub fn times(a: Value, b: Value) -> Value {
    match (a.im == 0.0, b.im == 0.0) {
        (true, true) => (a.re * b.re).into(),
        _ => a * b,
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Type {
    I8,
    I32,
    I64,
    F16,
    BF16,
    F32,
    F64,
    C32,
    C64,
}

impl Type {
    /// Reads a `cudaDataType`.
    pub fn from_code(code: u32) -> Option<Self> {
        Some(match code {
            0 => Self::F32,
            1 => Self::F64,
            2 => Self::F16,
            3 => Self::I8,
            4 => Self::C32,
            5 => Self::C64,
            10 => Self::I32,
            14 => Self::BF16,
            _ => return None,
        })
    }

    #[inline]
    pub fn size(self) -> usize {
        match self {
            Self::I8 => 1,
            Self::F16 | Self::BF16 => 2,
            Self::I32 | Self::F32 => 4,
            Self::I64 | Self::F64 | Self::C32 => 8,
            Self::C64 => 16,
        }
    }

    pub fn is_complex(self) -> bool {
        matches!(self, Self::C32 | Self::C64)
    }

    /// The type of a real part.
    pub fn real(self) -> Self {
        match self {
            Self::C32 => Self::F32,
            Self::C64 => Self::F64,
            real => real,
        }
    }

    /// # Safety
    ///
    /// There is an element of this type at `place`.
    #[inline]
    pub unsafe fn read(self, place: *const u8) -> Value {
        // SAFETY: the caller's promise.
        unsafe {
            match self {
                Self::I8 => f64::from(place.cast::<i8>().read()).into(),
                Self::I32 => f64::from(place.cast::<i32>().read_unaligned()).into(),
                Self::I64 => (place.cast::<i64>().read_unaligned() as f64).into(),
                Self::F16 => place.cast::<f16>().read_unaligned().to_f64().into(),
                Self::BF16 => place.cast::<bf16>().read_unaligned().to_f64().into(),
                Self::F32 => f64::from(place.cast::<f32>().read_unaligned()).into(),
                Self::F64 => place.cast::<f64>().read_unaligned().into(),
                Self::C32 => {
                    let value = place.cast::<Complex32>().read_unaligned();
                    Value::new(value.re.into(), value.im.into())
                }
                Self::C64 => place.cast::<Value>().read_unaligned(),
            }
        }
    }

    /// Rounds to nearest. An 8-bit integer saturates and a 32-bit one wraps, as on a card.
    ///
    /// # Safety
    ///
    /// There is room for an element of this type at `place`.
    #[inline]
    pub unsafe fn write(self, place: *mut u8, value: Value) {
        let Value { re, im } = value;
        // SAFETY: the caller's promise.
        unsafe {
            match self {
                Self::I8 => place.cast::<i8>().write(re.round_ties_even() as i8),
                Self::I32 => place.cast::<i32>().write_unaligned(re as i64 as i32),
                Self::I64 => place.cast::<i64>().write_unaligned(re as i64),
                Self::F16 => place.cast::<f16>().write_unaligned(f16::from_f64(re)),
                Self::BF16 => (place.cast::<bf16>()).write_unaligned(bf16::from_f32(re as f32)),
                Self::F32 => place.cast::<f32>().write_unaligned(re as f32),
                Self::F64 => place.cast::<f64>().write_unaligned(re),
                Self::C32 => (place.cast::<[f32; 2]>()).write_unaligned([re as f32, im as f32]),
                Self::C64 => place.cast::<Value>().write_unaligned(value),
            }
        }
    }
}
