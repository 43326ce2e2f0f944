//! The release archive, made from the binary that is built already. `scripts/check-install` builds
//! it afresh, and tries `cargo install` too.

use std::fs;
use std::path::{Path, PathBuf};

use libtest_mimic::Trial;
use tempfile::TempDir;
use testkit::{command, root, succeed};

use crate::test;

pub fn tests() -> Vec<Trial> {
    let probe = command("unshare")
        .args(["--map-root-user", "--mount", "true"])
        .output();
    let has_namespaces = probe.is_ok_and(|probe| probe.status.success());
    vec![
        test(the_archive_is_whole_and_says_what_it_needs),
        test(the_binary_alone_gives_all_five_faults_on_a_strict_machine)
            .with_ignored_flag(!has_namespaces),
    ]
}

fn the_archive_is_whole_and_says_what_it_needs() {
    let dir = TempDir::new().unwrap();
    let mut release = command(root().join("scripts/release"));
    release.arg("--programs").arg(testkit::programs());
    let archive = PathBuf::from(succeed(release.args(["--out", "."]).current_dir(&dir)).trim());
    let bash = |script| succeed(command("bash").args(["-ec", script]).current_dir(&dir));
    bash("sha256sum --check *.sha256; tar -xf *.tar.gz --strip-components=1");

    let binary = dir.path().join("bin/shakedown");
    let libraries = [
        "cuda", "vgpu", "cudart12", "cudart13", "nvml", "cublas", "cufft",
    ]
    .map(|name| testkit::libraries().join(format!("libshakedown_{name}.so")));
    let smi = testkit::libraries().join("shakedown-smi");
    let glibc = libraries.iter().chain([&binary, &smi]);
    let glibc = glibc.map(|file| glibc_needed(file)).max().unwrap();
    let version = env!("CARGO_PKG_VERSION");
    assert!(
        archive.ends_with(format!(
            "shakedown-{version}-x86_64-linux-glibc2.{glibc}.tar.gz"
        )),
        "{archive:?}"
    );
    let needed = bash("objdump -p bin/shakedown | awk '/NEEDED/ { print $2 }'");
    let basic = ["libc.so", "libm.so", "libgcc_s.so", "ld-linux"];
    let is_basic = |library: &str| basic.iter().any(|name| library.starts_with(name));
    assert!(needed.lines().all(is_basic), "{needed}");

    for file in [
        "LICENSE",
        "README.md",
        "docs/faults.md",
        "examples/ctest/Shakedown.cmake",
    ] {
        let packed = fs::read(dir.path().join("share/doc/shakedown").join(file)).unwrap();
        assert_eq!(packed, fs::read(root().join(file)).unwrap(), "{file}");
    }
    bash("grep -A 300 '^======== clap v' share/doc/*/THIRD-PARTY-LICENSES | grep Copyright");
    bash("bin/shakedown schema | cmp - share/shakedown/scenario.schema.json");
    bash("grep -q fail-fast share/zsh/site-functions/_shakedown");
    bash("grep -q fail-fast share/fish/vendor_completions.d/shakedown.fish");
    let completed = bash(
        "source share/bash-completion/completions/shakedown
         COMP_WORDS=(shakedown run --fail-) COMP_CWORD=2
         $(complete -p shakedown | awk '{ print $(NF - 1) }') shakedown --fail- run
         echo \"${COMPREPLY[@]}\"",
    );
    assert_eq!(completed, "--fail-fast\n");
}

/// The N of the highest GLIBC_2.N that the file's symbols name.
fn glibc_needed(file: &Path) -> u32 {
    let headers = succeed(command("objdump").arg("-p").arg(file));
    let versions = headers.lines().filter_map(|line| {
        let (_, rest) = line.split_once("GLIBC_2.")?;
        rest.split('.').next()?.parse().ok()
    });
    versions.max().unwrap()
}

fn the_binary_alone_gives_all_five_faults_on_a_strict_machine() {
    let binary = testkit::programs().join("shakedown");
    succeed(command(root().join("tests/user/installed.sh")).arg(binary));
}
