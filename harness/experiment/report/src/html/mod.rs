//! The HTML report: one file, with no script. A link opens a panel, and CSS does the rest.

mod page;
mod result;

pub use page::render;
