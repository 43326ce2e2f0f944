//! mini-pic as its users run it, on the virtual GPU.

mod errors;
mod files;
mod physics;
#[cfg(feature = "mpi")]
mod ranks;

use testkit::Workload;

fn mini_pic() -> Workload {
    Workload::new("mini-pic")
}

/// The command that runs a check of `dumps.py`.
fn dumps(check: &str) -> String {
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/pic/dumps.py");
    format!("'{}' '{script}' {check}", testkit::python().display())
}
