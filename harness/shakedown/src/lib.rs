//! Runs a program under the faults that clusters really have, and passes it only if it says
//! what went wrong.
//!
//! This library makes each scenario a test of its own, for `cargo nextest run` and `cargo test`.
//! Give a test target `harness = false`, and as its whole `main`:
//!
//! ```no_run
//! fn main() -> std::process::ExitCode {
//!     shakedown::Suite::new("scenarios").program(env!("CARGO_BIN_EXE_solver")).run()
//! }
//! ```

mod cli;
mod exit;
mod output;
mod signals;
mod suite;

#[doc(hidden)]
pub use cli::main as command_line;
pub use suite::Suite;
