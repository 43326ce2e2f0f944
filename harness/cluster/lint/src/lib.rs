//! Finds the mistakes in a Slurm batch script that `sbatch` accepts in silence or refuses
//! obscurely. The script is only ever read.
//!
//! `directive` reads a `#SBATCH` line as `sbatch` does, `grammar` knows its values, `typing` and
//! `values` mend it, and `script` walks the file. `request` checks the header as a whole, and `shell`
//! reads enough of the body for `launch` to compare it with the header.

mod directive;
mod finding;
mod grammar;
mod launch;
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
