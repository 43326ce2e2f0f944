//! Reads PTX text: a unit's declarations at once, and a function's body when it is first needed.

mod body;
mod declaration;
mod lexer;
mod types;
mod unit;

pub use body::{Instruction, Operand, Position, Statement, parse_body};
pub use declaration::{Declaration, Storage};
pub use lexer::Number;
pub use types::Type;
pub use unit::{Definition, Linkage, Parameter, Unit, parse};
