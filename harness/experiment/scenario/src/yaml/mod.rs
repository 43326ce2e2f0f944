//! YAML as people write it, with errors that point at the line.
//!
//! [`parse`] gives trees of [`Node`]s whose scalars are still text, and [`read`] turns a tree
//! into any `Deserialize` type. Only `parse.rs` knows which YAML library is used.

mod node;
mod parse;
mod problem;
mod read;

pub use node::{Node, Value};
pub use parse::{emit, locate, normalise, parse};
pub use problem::{Place, Problem, nearest};
pub use read::{Expander, NAMED, TEMPLATE, Verbatim, read};
