//! Whatever code a fault gives, a program that prints its text has given a clear error.

use std::fs;

use shakedown_cuda::{CODES, Status};
use testkit::{command, compile, programs, succeed, virtual_gpu};

#[test]
fn every_codes_text_is_a_clear_error_by_number_and_by_name() {
    let driver = format!("-L{}", virtual_gpu().display());
    let flags = ["-cudart=shared", &driver, "-lcuda"];
    let careful = compile(
        "nvcc",
        "harness/gpu/libcuda/tests/library/careful.cu",
        &flags,
    );
    let folder = tempfile::tempdir().unwrap();
    let errors = CODES.iter().filter(|code| code.status != Status::SUCCESS);
    for code in errors.flat_map(|code| [code.status.0.to_string(), code.name.into()]) {
        let fault = format!("cuda-error: {{call: cuMemAlloc, code: {code}}}");
        let scenario = format!("command: [{careful:?}]\nfaults: [{fault}]\nexpect: clear-error");
        fs::write(folder.path().join(format!("{code}.yaml")), scenario).unwrap();
    }
    let mut shakedown = command(programs().join("shakedown"));
    let report = succeed(
        shakedown
            .args(["run", "--gpu", "virtual", "."])
            .current_dir(&folder),
    );
    assert!(
        report.contains(&format!("{} passed", 2 * (CODES.len() - 1))),
        "{report}"
    );
}
