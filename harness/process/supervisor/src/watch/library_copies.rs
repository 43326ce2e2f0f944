//! Plain copies of the harness's libraries, for processes that cannot follow a link into its memory.
//!
//! `/proc/PID/fd` is closed to another user namespace, as in a rootless container, and is not there
//! in another namespace of process ids or on another node.

use std::collections::HashMap;
use std::ffi::{OsStr, OsString};
use std::os::unix::fs::{MetadataExt, symlink};
use std::path::{Path, PathBuf};
use std::{env, fs, io};

use shakedown_tracer::{Pid, Startup, Sysno, Trap, procfs};

use crate::run_state::RunState;
use crate::{Error, Job};

const SEARCH_PATHS: [&str; 3] = ["LD_LIBRARY_PATH", "LIBRARY_PATH", "PATH"];

/// A container's first program may be one of the harness's tools, which it finds by the old `PATH`.
pub const TRAPS: [Trap; 1] = [Trap::always(Sysno::execve)];

impl Job {
    /// Copies the job's libraries to a folder, and has the job use those.
    pub fn move_libraries(&mut self, to: &Path) -> io::Result<()> {
        let Some(from) = self.libraries.take() else {
            return Ok(());
        };
        copy_folder(&from, to, &self.scratch)?;
        self.libraries = Some(to.into());
        for name in SEARCH_PATHS {
            if let Some(search) = self.env.get_mut(OsStr::new(name)) {
                *search = relocated(search, &from, to, &self.scratch);
            }
        }
        Ok(())
    }
}

/// Points the search paths of a program in a container at the copies.
pub fn on_start(pid: Pid, startup: &mut Startup, run: &mut RunState<'_>) {
    let job = run.job;
    if let Some(from) = job.libraries.as_ref().filter(|_| is_contained(pid))
        && let Some(to) = folder_of_copies(from, run)
    {
        for name in SEARCH_PATHS {
            if let Some(search) = startup.variable(name) {
                startup.set_variable(name, relocated(search, from, &to, &job.scratch));
            }
        }
    }
}

/// The copy that a process needs in place of this file, if it needs one.
pub fn in_place_of(
    file: &Path,
    is_served: bool,
    pid: Pid,
    run: &mut RunState<'_>,
) -> Option<PathBuf> {
    let job = run.job;
    let from = job.libraries.as_ref()?;
    let below = below(file, from, &job.scratch);
    let is_in_memory = is_served && file.starts_with("/proc");
    if !(below.is_some() || is_in_memory) || !is_contained(pid) {
        return None;
    }
    let copy = match below {
        Some(below) => folder_of_copies(from, run)?.join(below),
        None => copy_of(file, run)?,
    };
    let within = procfs::path(pid, format_args!("root{}", job.scratch.display()));
    if is_served && fs::exists(within).is_ok_and(|exists| !exists) {
        let what = "the container cannot see shakedown's GPU libraries: bind $TMPDIR into it, or \
                    run shakedown inside it";
        run.gap(what.into(), false);
    }
    Some(copy)
}

/// A library must stay one file, however often it is opened.
fn copy_of(file: &Path, run: &mut RunState<'_>) -> Option<PathBuf> {
    let name = format!("served-{}", fs::metadata(file).ok()?.ino());
    let known = Some(run.job.scratch.join(&name)).filter(|copy| copy.exists());
    known.or_else(|| run.make_file(&name, fs::read(file).ok()?))
}

fn is_contained(pid: Pid) -> bool {
    const KINDS: [&str; 2] = ["ns/user", "ns/pid"];
    let of = |pid, kind| fs::read_link(procfs::path(pid, kind)).ok();
    let own = Pid(std::process::id() as i32);
    let differs = |kind| of(pid, kind).is_some_and(|theirs| Some(theirs) != of(own, kind));
    KINDS.into_iter().any(differs)
}

/// Makes the copies when they are first needed.
fn folder_of_copies(from: &Path, run: &mut RunState<'_>) -> Option<PathBuf> {
    let scratch = &run.job.scratch;
    let to = scratch.join("lib");
    if !to.exists()
        && let Err(error) = copy_folder(from, &to, scratch)
    {
        run.failure = Some(Error::writing(&to)(error));
        return None;
    }
    Some(to)
}

/// The scratch folder may lie among the libraries, and is none of them.
fn below<'a>(path: &'a Path, libraries: &Path, scratch: &Path) -> Option<&'a Path> {
    let below = path.strip_prefix(libraries).ok();
    below.filter(|_| !(scratch.starts_with(libraries) && path.starts_with(scratch)))
}

fn relocated(search: &OsStr, from: &Path, to: &Path, scratch: &Path) -> OsString {
    let moved = env::split_paths(search).map(|dir| match below(&dir, from, scratch) {
        Some(below) => to.iter().chain(below).collect(),
        None => dir,
    });
    env::join_paths(moved).unwrap_or_else(|_| search.into())
}

/// Links into a process's memory become files. A link to a real driver stays one, so that each
/// node uses its own.
fn copy_folder(from: &Path, to: &Path, scratch: &Path) -> io::Result<()> {
    fs::create_dir_all(to)?;
    let mut copies = HashMap::<PathBuf, PathBuf>::new();
    for entry in fs::read_dir(from)? {
        let entry = entry?;
        let (original, copy) = (entry.path(), to.join(entry.file_name()));
        if original == scratch {
            continue;
        } else if entry.file_type()?.is_dir() {
            copy_folder(&original, &copy, scratch)?;
            continue;
        }
        let target = fs::read_link(&original).unwrap_or(original);
        // Two names of one library must stay one file, or the loader would load it twice.
        match copies.get(&target) {
            Some(first) => symlink(first, copy)?,
            None if !target.starts_with("/proc") => symlink(target, copy)?,
            None => {
                // The copy keeps the mode, since some of these are programs.
                fs::copy(&target, &copy)?;
                copies.insert(target, copy);
            }
        }
    }
    Ok(())
}
