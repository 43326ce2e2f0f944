//! Builds the libraries that programs load, for the binary to embed: `cargo install` installs
//! binaries only, and `cargo test` builds no cdylib.
//!
//! A packager who has built them already names their folder in `SHAKEDOWN_PREBUILT_LIBRARIES`.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

/// Each package, and the stem of its library.
const LIBRARIES: [(&str, &str); 4] = [
    ("shakedown-libcuda", "libshakedown_cuda"),
    ("shakedown-vgpu", "libshakedown_vgpu"),
    ("shakedown-libcudart12", "libshakedown_cudart12"),
    ("shakedown-libcudart13", "libshakedown_cudart13"),
];

fn main() {
    println!("cargo::rerun-if-env-changed=SHAKEDOWN_PREBUILT_LIBRARIES");
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    let prebuilt = env::var_os("SHAKEDOWN_PREBUILT_LIBRARIES").map(PathBuf::from);
    prebuilt.iter().for_each(|dir| watch(dir));
    let built = prebuilt.unwrap_or_else(|| build(&out));
    for (_, stem) in LIBRARIES {
        let file = format!("{stem}.so");
        if let Err(error) = fs::copy(built.join(&file), out.join(&file)) {
            panic!("cannot copy {file} from {}: {error}", built.display());
        }
    }
}

fn build(out: &Path) -> PathBuf {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    // Beside `debug` and `release`, so that all profiles share one build.
    let target = out
        .ancestors()
        .nth(4)
        .expect("OUT_DIR is in the target directory")
        .join("embedded");
    let mut cargo = Command::new(env!("CARGO"));
    cargo
        .current_dir(&root)
        .args(["build", "--release", "--target-dir"])
        .arg(&target);
    cargo.args(LIBRARIES.iter().flat_map(|(package, _)| ["-p", package]));
    cargo
        .env_remove("RUSTC_WORKSPACE_WRAPPER")
        .env_remove("CARGO_BUILD_TARGET");
    let status = cargo.status().expect("cargo can be started");
    assert!(status.success(), "building the embedded libraries failed");

    let built = target.join("release");
    ["Cargo.toml", "Cargo.lock"]
        .iter()
        .for_each(|file| watch(&root.join(file)));
    for (_, stem) in LIBRARIES {
        let rule =
            fs::read_to_string(built.join(format!("{stem}.d"))).expect("cargo lists the sources");
        let (_, sources) = rule.trim().split_once(": ").expect("a make rule");
        for source in sources
            .replace("\\ ", "\0")
            .split(' ')
            .map(|path| path.replace('\0', " "))
        {
            let source = Path::new(&source);
            // Generated files are newer than this script's start, and would make it run for ever.
            if !source.starts_with(&target) {
                watch(source);
                let manifests = source.ancestors().map(|dir| dir.join("Cargo.toml"));
                manifests
                    .filter(|path| path.exists())
                    .take(1)
                    .for_each(|path| watch(&path));
            }
        }
    }
    built
}

fn watch(path: &Path) {
    println!("cargo::rerun-if-changed={}", path.display());
}
