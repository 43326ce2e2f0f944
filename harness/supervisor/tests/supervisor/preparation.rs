use std::time::Duration;
use std::{fs, io, thread};

use shakedown_supervisor::run_after;

use crate::case::{Case, Inspect};

/// Long enough for a command that was not held back to finish.
const DAWDLE: Duration = Duration::from_millis(200);

#[test]
fn the_command_waits_for_its_preparation() {
    let mut case = Case::new();
    let input = case.script("cat input").path("input");
    let prepare = || {
        thread::sleep(DAWDLE);
        fs::write(input, "ready\n")
    };
    assert_eq!(run_after(prepare, &case.job).unwrap().texts(), ["ready"]);
}

#[test]
fn the_command_does_not_run_after_a_failed_preparation() {
    let mut case = Case::new();
    let trace = case.script(": >ran").path("ran");
    let prepare = || {
        thread::sleep(DAWDLE);
        Err(io::Error::other("no room"))
    };
    let error = run_after(prepare, &case.job).unwrap_err();
    assert_eq!(error.to_string(), "no room");
    assert!(!trace.exists());
}
