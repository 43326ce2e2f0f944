//! Every route to a driver leads through the library, with the arguments intact.

use std::os::unix::fs::symlink;
use std::path::PathBuf;

use testkit::{command, compile, libraries, programs, succeed};

/// What `client.c` prints when nothing is in its way.
const HEALTHY: &str = "\
linked 40
dlsym 40
versions 20 30 40
per-thread 50 60
unknown 42 42 42
absent 1
table private
nested 50
floats 1 2.5 3.5
struct az 9
sixteen 1 6 7 15 16
";

fn driver() -> PathBuf {
    let flags = ["-shared", "-fPIC", "-Wl,-soname,libcuda.so.1"];
    compile("cc", "harness/gpu/libcuda/tests/library/driver.c", &flags)
}

fn client() -> PathBuf {
    let driver = driver();
    let flags = [driver.to_str().unwrap(), "-ldl"];
    compile("cc", "harness/gpu/libcuda/tests/library/client.c", &flags)
}

fn under(faults: &[&str]) -> String {
    let mut shakedown = command(programs().join("shakedown"));
    shakedown.args(["exec", "--gpu"]).arg(driver());
    shakedown.args(faults.iter().flat_map(|fault| ["--fault", fault]));
    succeed(shakedown.arg("--").arg(client()))
}

#[test]
fn with_no_supervisor_it_only_forwards() {
    let folder = tempfile::tempdir().unwrap();
    let library = libraries().join("libshakedown_cuda.so");
    symlink(library, folder.path().join("libcuda.so.1")).unwrap();
    symlink(driver(), folder.path().join("libshakedown-driver.so")).unwrap();
    let output = succeed(command(client()).env("LD_LIBRARY_PATH", folder.path()));
    assert_eq!(output, HEALTHY);
}

#[test]
fn every_route_and_version_meets_a_fault() {
    let expected = HEALTHY
        .replace("20 30 40", "101 101 101")
        .replace(" 40", " 101");
    assert_eq!(under(&["device-ordinal: {visible: 0}"]), expected);
}

#[test]
fn both_default_streams_meet_a_fault_but_the_drivers_own_calls_do_not() {
    let faults = [
        "cuda-error: {call: cuStreamQuery, code: 999}",
        "cuda-error: {call: cuCtxSynchronize, code: 999, nth: 9}",
    ];
    assert_eq!(under(&faults), HEALTHY.replace("50 60", "999 999"));
}

#[test]
fn a_hooked_call_keeps_arguments_of_every_kind() {
    let calls = [
        "cuTexRefSetMipmapLevelClamp",
        "cuIpcOpenMemHandle",
        "cuTensorMapEncodeIm2colWide",
    ];
    let faults = calls.map(|call| format!("cuda-error: {{call: {call}, code: 1, nth: 9}}"));
    assert_eq!(under(&faults.each_ref().map(String::as_str)), HEALTHY);
}

#[test]
fn a_call_works_from_the_top_of_a_fibres_stack() {
    let driver = driver();
    let source = "harness/gpu/libcuda/tests/library/fibre.c";
    let fibre = compile("cc", source, &[driver.to_str().unwrap()]);
    // With the fault, the call goes through a hook.
    for fault in [&[][..], &["--fault", "cuda-error: {call: cuInit, nth: 9}"]] {
        let mut shakedown = command(programs().join("shakedown"));
        shakedown.args(["exec", "--gpu"]).arg(&driver).args(fault);
        assert_eq!(succeed(shakedown.arg("--").arg(&fibre)), "cuInit 0\n");
    }
}
