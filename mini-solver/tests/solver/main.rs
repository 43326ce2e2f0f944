//! Runs the release build on the virtual GPU.

mod cache;
mod errors;
mod numerics;

use testkit::Workload;

fn solver() -> Workload {
    Workload::new("mini-solver")
}
