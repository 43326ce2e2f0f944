//! System calls with typed arguments. Only this module knows which argument is in which position.
//!
//! Each struct is a view of the calls that share some arguments. `Open::of(call)` decodes a call
//! if it is one of them, and `Open::traps` traps them all by a condition on the same fields.

mod arg;
mod files;
mod views;

pub(crate) use arg::Position;
pub use arg::{Arg, Edit, Syscall};
pub use files::{Operand, Operation, traps_for};
pub use views::*;
