//! Quicker ways to the same tools, for scenarios, whose every run starts in an empty home.

use std::ffi::OsString;
use std::{env, fs};

use crate::{
    command, cuda_home, link, once_a_run, path, programs, python, root, succeed, target_dir,
};

/// Gives [`path`] with two tools in front.
///
/// - `python3` is the interpreter itself. The one on `PATH` may be a version manager's script,
///   which starts dozens of processes.
/// - `nvcc` compiles each workload's kernels for the virtual GPU only once in a run of the tests.
///   A scenario about nvcc's own troubles asks for another architecture, and so gets nvcc itself.
#[track_caller]
pub fn path_with_shortcuts() -> OsString {
    let programs = programs();
    let dir = target_dir().join("shortcuts");
    let path = path();
    let dirs = [dir.clone()].into_iter().chain(env::split_paths(&path));
    let path = env::join_paths(dirs).expect("no colon in the checkout's path");
    once_a_run(&dir, || {
        let interpreter = python().canonicalize().expect("it has just been found");
        link(&interpreter, &dir.join("python3"));
        link(&root().join("tests/kit/nvcc"), &dir.join("nvcc"));
        let nvcc = format!("{}/bin/nvcc\n", cuda_home().display());
        fs::write(dir.join("nvcc.path"), nvcc).expect("the target directory is writable");
        let empty_cache = tempfile::tempdir().expect("TMPDIR is writable");
        for workload in ["mini-pic", "mini-sat", "mini-solver"] {
            let mut fill = command(programs.join(workload));
            fill.args(["--precompile", "86", "--cache-dir"]);
            fill.arg(empty_cache.path());
            succeed(fill.env("PATH", &path).env("KEEP_PTX", "1"));
        }
    });
    path
}
