//! The vocabulary's types, and how a text is read by it.
//!
//! Each fault has [`Sign`]s. [`Words`] reads a program's lines by one fault's signs: `layout`
//! puts wrapped lines together and leaves out help texts, `prose` blanks what a message does not
//! assert, and a [`Matcher`] tries a sign on the rest.

mod code;
mod layout;
mod matcher;
mod pattern;
mod phrases;
mod prose;
mod reading;
mod sign;

pub use code::{Code, Family};
pub use layout::rejoin;
pub use matcher::Matcher;
pub use pattern::expand;
pub use prose::asserted;
pub use reading::Words;
pub use sign::{Patterns, Sign, Weight};
