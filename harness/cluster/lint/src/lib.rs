//! Finds the mistakes in a Slurm batch script that `sbatch` accepts in silence or refuses
//! obscurely. The script is only ever read.
//!
//! `directive` reads a `#SBATCH` line as `sbatch` does, `typing` and `values` mend one, and
//! `script` walks the file. `shell` reads enough of the body for `request` to compare it with the
//! header.

mod directive;
mod finding;
mod options;
mod request;
mod script;
mod shell;
mod site;
mod typing;
mod values;

pub use finding::{Finding, Report, Rule, Setting};
pub use script::{MOST_BYTES, lint};
pub use site::ask_sbatch;
