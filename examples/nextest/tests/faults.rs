//! Makes each scenario a test. They can start the package's binaries by name.

fn main() -> std::process::ExitCode {
    shakedown::Suite::new("scenarios")
        .program(env!("CARGO_BIN_EXE_solver"))
        .run()
}
