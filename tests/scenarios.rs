//! The shipped scenarios and those that test the harness, through the library entry that any
//! other project would use.

use std::env;
use std::path::PathBuf;
use std::process::ExitCode;

fn main() -> ExitCode {
    env::set_current_dir(testkit::root()).expect("the checkout is there");
    let cuda_home = testkit::cuda_home();
    let (path, estimate) = if env::args().any(|argument| argument == "--list") {
        (testkit::path(), PathBuf::new())
    } else {
        // A dozen scenarios use this, and nvcc takes far longer than any of their runs.
        let estimate = testkit::compile("nvcc", "tests/scenarios/verdicts/estimate.cu", &[]);
        (testkit::path_with_shortcuts(), estimate)
    };
    // SAFETY: there is no other thread yet.
    unsafe { env::set_var("PATH", path) };
    // Unlike the system's MPI, this one is built for CUDA.
    let open_mpi_5 = testkit::root().join(".toolchain/launchers/openmpi5");
    shakedown::Suite::new("scenarios")
        .and("scenarios/incidents")
        .and("tests/scenarios")
        .set("CUDA_HOME", cuda_home.to_string_lossy())
        .set("ESTIMATE", estimate.to_string_lossy())
        .set("PYTHON", testkit::python().to_string_lossy())
        .set("OPEN_MPI_5", open_mpi_5.to_string_lossy())
        .run()
}
