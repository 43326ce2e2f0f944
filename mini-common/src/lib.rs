//! What the workloads share: device choice, kernel cache, memory budget, error reports.
//!
//! Every failure is an [`Error`]: a value that says what failed, on what, why and what to do.
//! It travels up with `?` and is printed once. `--unguarded` turns the checks off, so that the
//! same program fails as a careless one does.

mod allocator;
mod budget;
mod cache;
mod compiler;
mod distinct;
mod error;
mod gpu;
mod guard;
mod kernel;
mod library;
mod options;
mod output;
mod progress;
mod remedy;
mod text;
mod watchdog;

pub use cudarc;

pub use allocator::{exit_with, filled, with_capacity};
pub use budget::{Budget, Limit, Size};
pub use compiler::Source;
pub use distinct::{Role, require_distinct};
pub use error::{Cannot, Cause, Error, Result, warn};
pub use gpu::Gpu;
pub use guard::guarded;
pub use kernel::Kernel;
pub use options::{Fallback, Options};
pub use output::{AtomicFile, close, print, print_usage};
pub use progress::Progress;
pub use text::{Line, Text, quote};
