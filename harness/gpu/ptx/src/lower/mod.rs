//! What each PTX instruction means, in terms of the few operations of [`crate::code`].
//!
//! `table` leads from each name to its handler. An instruction is accepted only if every one of
//! its modifiers is understood. Any other becomes a trap that names it, so it costs nothing until a
//! thread reaches it.

mod atomic;
mod bitwise;
mod call;
mod compare;
mod convert;
mod emit;
mod float;
mod form;
mod function;
mod integer;
mod memory;
mod names;
mod packed;
mod sync;
mod table;
mod tensor;
mod texture;

pub use function::function;
pub use table::instructions;
