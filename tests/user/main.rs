//! What a new user meets: the release archive, the example projects and the manual.

mod blocks;
mod examples;
mod links;
mod manual;
mod mentions;
mod page;
mod release;
mod sandbox;
mod shown;

use std::process::ExitCode;

use libtest_mimic::{Arguments, Trial};

fn main() -> ExitCode {
    let tests = [release::tests(), examples::tests(), manual::tests()];
    libtest_mimic::run(
        &Arguments::from_args(),
        tests.into_iter().flatten().collect(),
    )
    .exit_code()
}

/// A test of a function that fails by panicking, named as the function is.
fn test(function: impl FnOnce() + Send + 'static) -> Trial {
    let name = std::any::type_name_of_val(&function).trim_start_matches("user::");
    Trial::test(name, || {
        function();
        Ok(())
    })
}
