//! Each example project passes under its own test runner, and fails when its program is careless.

use std::env;
use std::process::Command;

use libtest_mimic::Trial;
use tempfile::TempDir;
use testkit::{root, succeed};

use crate::test;

pub fn tests() -> Vec<Trial> {
    vec![
        test(under_nextest),
        test(under_ctest),
        test(under_pytest),
        test(the_pytest_plugin_passes_its_own_tests),
    ]
}

fn under_nextest() {
    testkit::programs();
    let mut nextest = testkit::cargo();
    // With `-p` the dependencies would have other features, and be built again.
    nextest.args(["nextest", "run", "--workspace", "--color=never"]);
    nextest.args(["-E", "binary_id(nextest-example::faults)"]);
    prints(&mut nextest, true, &["2 tests run: 2 passed"]);
    let careless = ["0 passed, 2 failed", "FAIL crash"];
    prints(nextest.env("CARELESS", "1"), false, &careless);
}

fn under_ctest() {
    let build = TempDir::new().unwrap();
    let mut cmake = tool("cmake");
    cmake.arg("-GNinja").arg(root().join("examples/ctest"));
    succeed(cmake.current_dir(&build));
    succeed(tool("cmake").args(["--build", "."]).current_dir(&build));

    let mut ctest = tool("ctest");
    ctest.arg("--output-on-failure").current_dir(&build);
    let skipped = "a real card reports an ECC error (Skipped)";
    let output = prints(&mut ctest, true, &["out of 3", skipped]);
    assert_eq!(output.matches(" Passed ").count(), 2, "{output}");
    let careless = ["2 tests failed", "FAIL wrong-result", skipped];
    prints(ctest.env("CARELESS", "1"), false, &careless);
}

fn under_pytest() {
    let copy = TempDir::new().unwrap();
    let example = root().join("examples/pytest/.");
    succeed(tool("cp").arg("-r").arg(example).arg(copy.path()));
    let mut pytest = pytest();
    pytest
        .args(["-p", "pytest_shakedown.plugin"])
        .current_dir(&copy);
    prints(&mut pytest, true, &["3 passed"]);
    prints(
        pytest.env("CARELESS", "1"),
        false,
        &["3 failed", "FAIL crash"],
    );

    // A program that only prints the right words fails without the fault too.
    let bluff =
        "import sys; sys.exit('no CUDA-capable device, No space left, Read-only file system')";
    std::fs::write(copy.path().join("solver.py"), bluff).unwrap();
    prints(&mut pytest, false, &["3 failed", "control-failed"]);
}

fn the_pytest_plugin_passes_its_own_tests() {
    prints(pytest().arg(root().join("python/tests")), true, &["passed"]);
}

/// The plugin comes from the checkout, since a wheel takes minutes to build.
fn pytest() -> Command {
    let mut pytest = tool("pytest");
    pytest.args(["-p", "no:cacheprovider"]);
    pytest.env("PYTHONDONTWRITEBYTECODE", "1");
    pytest.env("PYTHONPATH", root().join("python"));
    pytest
}

/// A command that finds `shakedown`, and the programs among the tests' Python packages.
fn tool(name: &str) -> Command {
    let python = testkit::python().with_file_name("");
    let path = testkit::path();
    let dirs = [testkit::programs(), python].into_iter();
    let mut command = testkit::command(name);
    command.env(
        "PATH",
        env::join_paths(dirs.chain(env::split_paths(&path))).unwrap(),
    );
    command.env("SHAKEDOWN_GPU", "virtual");
    command
}

#[track_caller]
fn prints(command: &mut Command, succeeds: bool, texts: &[&str]) -> String {
    let output = command.output().expect("scripts/setup --tests has run");
    let printed = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert_eq!(output.status.success(), succeeds, "{printed}");
    for text in texts {
        assert!(printed.contains(text), "no `{text}` in:\n{printed}");
    }
    printed
}
