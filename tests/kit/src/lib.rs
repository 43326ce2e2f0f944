//! What the workspace's tests share: the tools that `scripts/setup` installed, compiled
//! specimens, and binaries that are never stale.

mod namespace;
mod shortcuts;
mod workload;

use std::env;
use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;

pub use namespace::with_tmpfs;
pub use shortcuts::path_with_shortcuts;
pub use workload::Workload;

/// The checkout.
pub fn root() -> &'static Path {
    let kit = Path::new(env!("CARGO_MANIFEST_DIR"));
    kit.ancestors().nth(2).expect("the kit is in tests/kit")
}

/// Cargo's target directory.
pub fn target_dir() -> PathBuf {
    env::var_os("CARGO_TARGET_DIR").map_or_else(|| root().join("target"), |dir| root().join(dir))
}

/// `PATH` as `scripts/env` sets it, but with the debug build's programs.
pub fn path() -> OsString {
    let toolchain = ["bin", "cuda/bin", "conda/bin"].map(|dir| root().join(".toolchain").join(dir));
    let inherited = env::var_os("PATH").unwrap_or_default();
    let dirs = [target_dir().join("debug")]
        .into_iter()
        .chain(toolchain)
        .chain(env::split_paths(&inherited));
    env::join_paths(dirs).expect("no colon in the checkout's path")
}

/// A command that is looked up in, and inherits, [`path`].
pub fn command(program: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new(program);
    command.env("PATH", path());
    // Or the failures that tests provoke would be annotations on the project's own job.
    command.env_remove("GITHUB_ACTIONS");
    command
}

/// The CUDA toolkit that holds the `nvcc` on [`path`].
pub fn cuda_home() -> PathBuf {
    let nvcc = which::which_in("nvcc", Some(path()), root());
    let nvcc = nvcc.expect("nvcc is missing: run scripts/setup");
    let nvcc = nvcc.canonicalize().expect("nvcc has just been found");
    nvcc.ancestors().nth(2).expect("nvcc is in bin/").into()
}

/// The Python that has `scripts/test-requirements.txt`.
pub fn python() -> PathBuf {
    let python = root().join(".toolchain/python/bin/python");
    assert!(python.exists(), "run scripts/setup --tests first");
    python
}

/// Runs a command that must succeed, and returns its standard output.
#[track_caller]
pub fn succeed(command: &mut Command) -> String {
    let output = match command.output() {
        Ok(output) => output,
        Err(error) => panic!("cannot start {command:?}: {error} (run scripts/setup --tests)"),
    };
    let stdout = String::from_utf8_lossy(&output.stdout).into_owned();
    let stderr = String::from_utf8_lossy(&output.stderr);
    assert!(
        output.status.success(),
        "{command:?}: {}\n{stdout}\n{stderr}",
        output.status
    );
    stdout
}

/// Runs `compiler source flags… -o OUTPUT` and returns the output, named as the source's stem.
///
/// The result is kept until the flags, the source or a header beside it change.
#[track_caller]
pub fn compile(compiler: &str, source: impl AsRef<Path>, flags: &[&str]) -> PathBuf {
    let source = root().join(source);
    let mut key = DefaultHasher::new();
    (compiler, flags, &source).hash(&mut key);
    for input in headers_beside(&source).iter().chain([&source]) {
        let text = fs::read(input).unwrap_or_else(|error| panic!("{}: {error}", input.display()));
        text.hash(&mut key);
    }

    let dir = target_dir().join(format!("specimens/{:016x}", key.finish()));
    let output = dir.join(source.file_stem().expect("a source file has a name"));
    let _lock = lock(&dir);
    let finished = dir.join(".finished");
    if !finished.exists() {
        succeed(
            command(compiler)
                .arg(&source)
                .args(flags)
                .arg("-o")
                .arg(&output),
        );
        fs::write(finished, "").expect("the target directory is writable");
    }
    output
}

/// Brings `shakedown` and the workloads up to date, and returns the folder that holds them.
///
/// `cargo nextest run -p ONE` builds no other package's binary, so a test that needs one asks
/// here. This is the build that a plain `cargo nextest run` makes, so after that it costs
/// nothing, and only the first test of a run pays for the check.
#[track_caller]
pub fn programs() -> PathBuf {
    once_a_run(&target_dir().join("fresh"), || {
        succeed(cargo().args(["test", "--workspace", "--tests", "--no-run"]));
    });
    target_dir().join("debug")
}

/// Only the first test of a nextest run does the work, and the others wait for it.
fn once_a_run(dir: &Path, work: impl FnOnce()) {
    let _lock = lock(dir);
    let stamp = dir.join("run");
    let run = env::var("NEXTEST_RUN_ID").ok();
    if run.is_none() || fs::read_to_string(&stamp).ok() != run {
        work();
        fs::write(stamp, run.unwrap_or_default()).expect("the target directory is writable");
    }
}

/// Cargo in the checkout, as it would be if no test had started it.
pub fn cargo() -> Command {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.current_dir(root());
    // Build scripts watch these, and a test's values would make them run again.
    for (name, _) in env::vars_os() {
        let name = name.to_string_lossy();
        if name.starts_with("CARGO_PKG_")
            || name.starts_with("CARGO_MANIFEST_")
            || name == "OUT_DIR"
        {
            cargo.env_remove(&*name);
        }
    }
    cargo
}

/// The folder of the libraries that `shakedown` embeds, which its build script keeps up to date.
#[track_caller]
pub fn libraries() -> PathBuf {
    programs();
    let prebuilt = env::var_os("SHAKEDOWN_PREBUILT_LIBRARIES");
    prebuilt.map_or_else(
        || target_dir().join("embedded/x86_64-unknown-linux-gnu/release"),
        PathBuf::from,
    )
}

/// A folder for `LD_LIBRARY_PATH` in which a fresh virtual GPU is the CUDA driver.
#[track_caller]
pub fn virtual_gpu() -> PathBuf {
    let library = libraries().join("libshakedown_vgpu.so");
    let dir = target_dir().join("virtual-gpu");
    let _lock = lock(&dir);
    for name in ["libcuda.so", "libcuda.so.1"] {
        link(&library, &dir.join(name));
    }
    dir
}

fn link(target: &Path, link: &Path) {
    if fs::read_link(link).ok().as_deref() != Some(target) {
        let _ = fs::remove_file(link);
        std::os::unix::fs::symlink(target, link).expect("the target directory is writable");
    }
}

fn headers_beside(source: &Path) -> Vec<PathBuf> {
    let is_header = |path: &PathBuf| path.extension().is_some_and(|e| e == "h" || e == "cuh");
    let folder = fs::read_dir(source.parent().expect("the path is absolute"));
    let entries = folder.into_iter().flatten().flatten();
    let mut headers: Vec<_> = entries
        .map(|entry| entry.path())
        .filter(is_header)
        .collect();
    headers.sort();
    headers
}

/// Tests are separate processes, so they take turns through a file.
fn lock(dir: &Path) -> File {
    fs::create_dir_all(dir).expect("the target directory is writable");
    let file = File::create(dir.join(".lock")).expect("the target directory is writable");
    file.lock().expect("the target directory supports locks");
    file
}
