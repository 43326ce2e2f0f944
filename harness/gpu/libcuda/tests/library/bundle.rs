//! `scripts/gpu-check` works, with the virtual GPU in a card's place.

use std::fs;

use testkit::{command, succeed};

#[test]
fn the_bundle_checks_a_gpu_from_anywhere_and_can_fail() {
    let programs = testkit::programs();
    let folder = tempfile::tempdir().unwrap();
    let inside = |program| {
        let mut command = command(program);
        command.current_dir(&folder);
        command
    };
    let script = testkit::root().join("scripts/gpu-check");
    succeed(
        inside(script)
            .args(["--out", "bundle.tar.gz", "--programs"])
            .arg(programs),
    );
    succeed(inside("tar".into()).args(["-xf", "bundle.tar.gz"]));
    let check = || inside(folder.path().join("gpu-check/check"));
    let report = || fs::read_to_string(folder.path().join("gpu-check.md")).unwrap();

    let status = check()
        .args(["--gpu", "virtual", "--quick"])
        .status()
        .unwrap();
    assert!(status.success(), "{}", report());
    for step in ["errors", "driver", "kernels", "scenarios", "benchmarks"] {
        assert!(
            report().contains(&format!("| {step} | passed |")),
            "{}",
            report()
        );
    }
    assert!(
        report().contains("| frameworks | skipped |"),
        "{}",
        report()
    );

    // A case whose answer is never the same twice must show as a difference.
    let cases = folder.path().join("gpu-check/gpu-check/error-cases.c");
    let unstable = "#include <stdio.h>\n#include <unistd.h>\nint main() { printf(\"pid\\t%d\\n\", getpid()); }";
    fs::write(cases, unstable).unwrap();
    let status = check()
        .args(["--gpu", "virtual", "errors"])
        .status()
        .unwrap();
    assert_eq!(status.code(), Some(1));
    assert!(report().contains("0 of 1 answers agree"), "{}", report());
}
