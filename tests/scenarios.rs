//! The shipped scenarios and those that test the harness, through the library entry that any
//! other project would use.

use std::env;
use std::process::ExitCode;

fn main() -> ExitCode {
    env::set_current_dir(testkit::root()).expect("the checkout is there");
    if !env::args().any(|argument| argument == "--list") {
        testkit::programs();
    }
    // SAFETY: there is no other thread yet.
    unsafe { env::set_var("PATH", testkit::path()) };
    // Unlike the system's MPI, this one is built for CUDA.
    let open_mpi_5 = testkit::root().join(".toolchain/launchers/openmpi5");
    shakedown::Suite::new("scenarios")
        .and("scenarios/incidents")
        .and("tests/scenarios")
        .set("CUDA_HOME", testkit::cuda_home().to_string_lossy())
        .set("PYTHON", testkit::python().to_string_lossy())
        .set("OPEN_MPI_5", open_mpi_5.to_string_lossy())
        .run()
}
