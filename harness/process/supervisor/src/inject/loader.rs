//! The dynamic loader's search for libraries.

use std::fs::File;
use std::path::{Path, PathBuf};

use crate::StandIn;
use crate::calls::{Call, Operation};
use crate::run_state::RunState;
use shakedown_evidence::Role;

/// Whether `file` is the library `name`, which may lack its `.so` or part of its version.
pub fn is_library(file: &str, name: &str) -> bool {
    let version = file
        .strip_prefix(name)
        .and_then(|rest| match name.contains(".so") {
            true => Some(rest),
            false => rest.strip_prefix(".so"),
        });
    version.is_some_and(|version| version.is_empty() || version.starts_with('.'))
}

/// The file that the harness serves in place of the one that the loader is opening.
pub fn replacement(call: &Call<'_>, run: &RunState<'_>) -> Option<PathBuf> {
    let folder = run.job.libraries.as_ref()?;
    let name = opened(call)?
        .file_name()
        .filter(|name| name.to_string_lossy().contains(".so"))?;
    let replacement = folder.join(name);
    let member = run.tree.get(call.thread.pid())?;
    if replacement.exists() {
        return member.is_in_loader(call.thread).then_some(replacement);
    }
    let stored = || File::open(&call.target().filter(|it| it.is_file())?.stored).ok();
    let (stand_in, interface) = StandIn::wanted_as(name.to_str()?, stored)?;
    let is_served = folder.join(StandIn::MARK).exists() && member.is_in_loader(call.thread);
    // Without a copy, NVIDIA's library is loaded, and the virtual driver names it as unsupported.
    is_served.then(|| stand_in.copy_as(&interface).ok())?
}

/// The path at which the loader is about to find a library that `wanted` accepts by file name.
/// Wrappers are spared: the shell's libraries are not what is tested.
pub fn finds<'a>(
    call: &'a Call<'_>,
    run: &RunState<'_>,
    wanted: impl Fn(&str) -> bool,
) -> Option<&'a Path> {
    let member = run.tree.get(call.thread.pid());
    member.filter(|member| member.role() != Role::Wrapper)?;
    let exists =
        || call.target().is_some_and(|it| it.is_file()) || replacement(call, run).is_some();
    opens(call, run, wanted).filter(|_| exists())
}

/// The path at which the loader is looking for a library that `wanted` accepts by file name.
pub fn opens<'a>(
    call: &'a Call<'_>,
    run: &RunState<'_>,
    wanted: impl Fn(&str) -> bool,
) -> Option<&'a Path> {
    let path = opened(call)
        .filter(|path| wanted(&path.file_name().unwrap_or_default().to_string_lossy()))?;
    let member = run.tree.get(call.thread.pid())?;
    member.is_in_loader(call.thread).then_some(path)
}

/// Whether an interpreter is opening a script or a module, which is start-up as a library is.
pub fn opens_module(call: &Call<'_>) -> bool {
    let kind = opened(call).and_then(|path| path.extension()?.to_str());
    matches!(
        kind,
        Some("py" | "pyc" | "jar" | "class" | "jl" | "ji" | "pm" | "rdb")
    ) && call.target().is_some_and(|it| it.is_file())
}

fn opened<'a>(call: &'a Call<'_>) -> Option<&'a Path> {
    (call.operation()? == Operation::Open).then(|| call.written_path())?
}

#[cfg(test)]
mod tests {
    use super::is_library;

    #[test]
    fn a_librarys_name_may_stop_at_any_dot_but_not_within_a_word() {
        for name in ["libz", "libz.so", "libz.so.1"] {
            assert!(is_library("libz.so.1", name), "{name}");
            assert!(!is_library("libzstd.so.1", name), "{name}");
        }
        assert!(!is_library("libz.so.12", "libz.so.1"));
        assert!(!is_library("libcudart.so.13", "libcuda"));
    }
}
