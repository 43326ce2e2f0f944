//! Scenario files: their format, and how they are found and read.

mod diagnostic;
mod discover;
mod fault_entry;
mod format;
mod lenient;
mod line;
mod load;
mod matrix;
mod rules;
mod schema;
mod template;
#[cfg(test)]
mod tests;
pub mod text;
mod values;
pub mod yaml;

pub use diagnostic::Diagnostic;
pub use discover::{load_all, load_some};
pub use fault_entry::FaultEntry;
pub use format::{Comparison, Conditions, Devices, GpuKind, Input, Kernels, Requirement, Spec};
pub use line::line_of;
pub use load::{Loader, Scenario};
pub use schema::schema;
pub use template::{Template, escape, from_argument, is_name};
pub use values::{CommandLine, Launcher};
