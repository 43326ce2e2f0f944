//! Compares all that a run put out with what healthy runs do. What varies between those is learnt
//! from them, value by value.

mod binary;
pub mod declared;
mod files;
mod lines;
mod output;
mod text;
pub mod tokens;
mod values;

pub use files::{has_a_result, is_work};
pub use lines::Extent;
use output::contents;
pub use output::{Difference, Standard, Weight, output, worst};
pub use text::{is_incidental, shows_a_result};
