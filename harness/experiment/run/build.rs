//! Builds the libraries that programs load, for the binary to embed: `cargo install` installs
//! binaries only, and `cargo test` builds no cdylib.
//!
//! A packager who has built them already names their folder in `SHAKEDOWN_PREBUILT_LIBRARIES`.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

/// Each package, and a file that it builds.
const LIBRARIES: &[(&str, &str)] = &[
    ("shakedown-libcuda", "libshakedown_cuda.so"),
    ("shakedown-vgpu", "libshakedown_vgpu.so"),
    ("shakedown-libjit", "libshakedown_jit.so"),
    ("shakedown-libcudart12", "libshakedown_cudart12.so"),
    ("shakedown-libcudart13", "libshakedown_cudart13.so"),
    ("shakedown-libcublas", "libshakedown_cublas.so"),
    ("shakedown-libcufft", "libshakedown_cufft.so"),
    ("shakedown-nvml", "libshakedown_nvml.so"),
    ("shakedown-nvml", "shakedown-smi"),
];

/// That of CUDA programs, whatever the binary is built for.
const PLATFORM: &str = "x86_64-unknown-linux-gnu";

fn main() {
    println!("cargo::rerun-if-env-changed=SHAKEDOWN_PREBUILT_LIBRARIES");
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    let prebuilt = env::var_os("SHAKEDOWN_PREBUILT_LIBRARIES").map(PathBuf::from);
    prebuilt.iter().for_each(|dir| watch(dir));
    let built = prebuilt.unwrap_or_else(|| build(&target_dir(&out)));
    for (_, file) in LIBRARIES {
        if let Err(error) = fs::copy(built.join(file), out.join(file)) {
            panic!("cannot copy {file} from {}: {error}", built.display());
        }
    }
}

/// Beside `debug` and `release`, so that all profiles share one build. Cargo does not promise that
/// layout, and where it is not found the build goes into `out`.
fn target_dir(out: &Path) -> PathBuf {
    let profile = out.ancestors().find(|dir| dir.join(".cargo-lock").exists());
    let shared = profile.and_then(Path::parent);
    shared.unwrap_or(out).join("embedded")
}

/// Returns the folder of the libraries.
fn build(target: &Path) -> PathBuf {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../..");
    assert!(
        root.join("harness/gpu/libcuda").is_dir(),
        "shakedown needs its whole repository, which a vendored copy lacks: build the libraries \
         in a checkout, and name their folder in SHAKEDOWN_PREBUILT_LIBRARIES"
    );
    let status = Command::new(env!("CARGO"))
        .current_dir(&root)
        // With `--locked` nothing is written to the sources, which may be cargo's own checkout.
        .args(["build", "--release", "--locked", "--target", PLATFORM])
        .args(LIBRARIES.iter().flat_map(|(package, _)| ["-p", package]))
        // The build that started this script holds the locks on the configured folders.
        .env("CARGO_TARGET_DIR", target)
        .env("CARGO_BUILD_BUILD_DIR", target)
        .env_remove("RUSTC_WORKSPACE_WRAPPER")
        .status()
        .expect("cargo can be started");
    assert!(status.success(), "building the embedded libraries failed");

    let built = target.join(PLATFORM).join("release");
    watch(&root.join("Cargo.toml"));
    watch(&root.join("Cargo.lock"));
    for (_, file) in LIBRARIES {
        watch_sources(&built.join(file).with_extension("d"), target);
    }
    built
}

/// Watches the files in a make rule that cargo wrote, and their packages' manifests.
fn watch_sources(rule: &Path, target: &Path) {
    let rule = fs::read_to_string(rule).expect("cargo lists the sources");
    let (_, sources) = rule.trim().split_once(": ").expect("a make rule");
    for source in sources.replace("\\ ", "\0").split(' ') {
        let source = PathBuf::from(source.replace('\0', " "));
        // Generated files are newer than this script's start, and would make it run for ever.
        if !source.starts_with(target) {
            watch(&source);
            let mut manifests = source.ancestors().map(|dir| dir.join("Cargo.toml"));
            if let Some(manifest) = manifests.find(|path| path.exists()) {
                watch(&manifest);
            }
        }
    }
}

fn watch(path: &Path) {
    println!("cargo::rerun-if-changed={}", path.display());
}
