//! Finds out whether this machine allows user namespaces. A test can be skipped only when it is
//! compiled: one that returns early would count as passed.

use std::process::Command;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-check-cfg=cfg(namespaces)");
    let probe = Command::new("unshare")
        .args(["--map-root-user", "--mount", "--net"])
        .args(["mount", "-t", "tmpfs", "none", "."])
        .output();
    if probe.is_ok_and(|probe| probe.status.success()) {
        println!("cargo::rustc-cfg=namespaces");
    } else {
        println!(
            "cargo::warning=user namespaces are denied, so the tests that need them are skipped; \
             once they are allowed, run `cargo clean -p testkit`"
        );
    }
}
