//! Runs the release build on the virtual GPU.

mod answers;
mod errors;

use testkit::Workload;

fn sat() -> Workload {
    Workload::new("mini-sat")
}
