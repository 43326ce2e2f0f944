//! Recognises a compiler as it is started or loaded.

use std::collections::HashMap;
use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, Write};
use std::os::fd::AsRawFd;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use nix::sys::memfd::{MFdFlags, memfd_create};
use shakedown_tracer::{Pid, Startup};

use super::wrapper;
use crate::calls::Call;
use crate::inject::loader;
use crate::run_state::RunState;

const LIBJIT: &str = "libshakedown-jit.so";

/// Wheels add to these names, as in `ptxas-blackwell` and `libnvrtc.alt.so.13`.
const ASSEMBLER: &str = "ptxas";
const LIBRARIES: [&str; 2] = ["libnvrtc", "libnvJitLink"];

/// A wrapper asks for its library with this before the file's name. That tells its request from
/// the program's, both here and in the loader, and leaves the library's `$ORIGIN` as it was.
const DETOUR: &str = "/./././";

#[derive(Default)]
pub struct CompilerHooks {
    /// By the path that was opened and the file that it led to. Some files need no wrapper.
    wrappers: HashMap<(PathBuf, PathBuf), Option<File>>,
}

impl CompilerHooks {
    pub fn on_start(pid: Pid, startup: &mut Startup, run: &RunState<'_>) {
        let name = run.tree.get(pid).and_then(|it| it.executable.file_name());
        if name.is_some_and(|name| name.as_bytes().starts_with(ASSEMBLER.as_bytes()))
            && libjit(run).is_some()
        {
            let mut preloads = OsString::from(format!("{LIBJIT}:"));
            preloads.extend(startup.variable("LD_PRELOAD"));
            startup.set_variable("LD_PRELOAD", preloads);
        }
    }

    /// The file that the loader gets in place of the compiler library that it is opening.
    pub fn wrapper(&mut self, call: &Call<'_>, run: &mut RunState<'_>) -> Option<PathBuf> {
        let is_compiler = |file: &str| LIBRARIES.iter().any(|name| file.starts_with(name));
        let path = loader::opens(call, run, is_compiler)?;
        let libjit = libjit(run).filter(|_| !path.to_string_lossy().contains(DETOUR))?;
        let stored = &call.target().filter(|it| it.is_file())?.stored;
        let wrapper = self.wrappers.entry((path.into(), stored.clone()));
        let wrapper = wrapper.or_insert_with(|| {
            make_wrapper(&libjit, path, stored).unwrap_or_else(|error| {
                run.gap(format!("cannot wrap {}: {error}", path.display()), false);
                None
            })
        });
        let descriptor = wrapper.as_ref()?.as_raw_fd();
        Some(format!("/proc/{}/fd/{descriptor}", std::process::id()).into())
    }
}

fn libjit(run: &RunState<'_>) -> Option<PathBuf> {
    Some(run.job.libraries.as_ref()?.join(LIBJIT)).filter(|path| path.exists())
}

/// The wrapper is kept in memory, since the temporary folder may not allow execution.
fn make_wrapper(libjit: &Path, path: &Path, stored: &Path) -> io::Result<Option<File>> {
    let folder = path.parent().filter(|it| !it.as_os_str().is_empty());
    let mut detour = OsString::from(folder.unwrap_or(".".as_ref()));
    detour.extend([DETOUR.as_ref(), path.file_name().unwrap_or_default()]);
    // The loader has its own words for a library that cannot be read.
    let library = File::open(stored).ok().and_then(wrapper::Interface::of);
    let template = fs::read(libjit)?;
    let Some(bytes) = library.and_then(|it| it.wrapper(template, detour.as_bytes())) else {
        return Ok(None);
    };
    let mut file = File::from(memfd_create(LIBJIT, MFdFlags::MFD_CLOEXEC)?);
    file.write_all(&bytes)?;
    Ok(Some(file))
}
