//! Arithmetic on whole registers.
//!
//! The macros here turn a scalar expression into a loop over lanes that the compiler vectorises,
//! once for any processor and once for AVX2. Lowering uses them where it decodes an instruction.

pub mod bits;
pub mod float;
pub mod half;
mod isa;
mod lanewise;
pub mod logic;
pub mod matrix;
pub mod rounding;

pub(crate) use isa::versions;
pub use isa::{Isa, Versions};
pub use lanewise::{ComputeFn, Lanewise, Role, Subnormals, pack};
pub(crate) use lanewise::{compare, lanewise, scalar, warpwise, with_type};
