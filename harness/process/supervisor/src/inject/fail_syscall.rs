//! Any system call fails.
//!
//! Models the errno, from the named call and from those that libc uses in its place: `open`
//! also means `openat`. A failing `close` still closes, as Linux's does. With no path, wrappers
//! and the dynamic loader are spared, or the program would never start.
//!
//! Does not model whatever else the real cause would do, or calls that the vDSO answers.

use std::fs::{File, Metadata};
use std::io;
use std::path::{Path, PathBuf};

use shakedown_faults::calls_named;
use shakedown_tracer::{Exit, Sysno, Trap, procfs, sys};

use super::{Action, Injector};
use crate::Error;
use crate::calls::{Call, Location, canonical};
use crate::fault_handle::FaultHandle;
use shakedown_evidence::Role;

pub struct FailSyscall {
    calls: Vec<Sysno>,
    /// Whether calls that start a thread, and not a process, are spared.
    only_forks: bool,
    errno: i32,
    loses_data: bool,
    path: Option<PathBuf>,
}

impl FailSyscall {
    pub fn new(
        name: &str,
        errno: i32,
        path: Option<&Path>,
        loses_data: bool,
    ) -> Result<Self, Error> {
        let unknown = || Error::Invalid(format!("there is no system call named `{name}`"));
        Ok(Self {
            calls: calls_named(name).ok_or_else(unknown)?,
            only_forks: name == "fork",
            errno,
            loses_data,
            path: path.map(canonical),
        })
    }
}

impl Injector for FailSyscall {
    fn traps(&self) -> Vec<Trap> {
        self.calls.iter().copied().map(Trap::always).collect()
    }

    fn on_call(&mut self, call: &Call<'_>, fault: &mut FaultHandle<'_, '_>) -> Option<Action> {
        if !self.calls.contains(&call.number) || (self.only_forks && starts_thread(call)) {
            return None;
        }
        let files = files_of(call);
        let file = match &self.path {
            Some(path) => Some(files.iter().find(|file| file.is_within(path))?),
            None => {
                let member = fault.run.tree.get(call.thread.pid())?;
                if member.role() == Role::Wrapper || member.is_in_loader(call.thread) {
                    return None;
                }
                files.first()
            }
        };
        let object = file.map_or(Path::new(""), |file| &file.path).display();
        let link = |fd| procfs::path(call.thread.tid(), format_args!("fd/{fd}"));
        let losing = match self.loses_data {
            true => Some(call.fd().map(link).filter(|it| is_open_for_writing(it))?),
            false => None,
        };
        if !fault.strikes(call.thread, call.number.name(), object) {
            return None;
        }
        if let Some(Err(error)) = losing.as_deref().map(cut_in_half) {
            fault
                .run
                .gap(format!("cannot make a file lose its data: {error}"), false);
        }
        Some(match call.number {
            Sysno::close => Action::Watch,
            _ => Action::Fail(self.errno),
        })
    }

    fn on_return(&mut self, exit: &mut Exit, _: &mut FaultHandle<'_, '_>) {
        exit.set_result(Err(self.errno));
    }
}

/// The mode of a descriptor's link says how the file was opened.
fn is_open_for_writing(descriptor: &Path) -> bool {
    let writable = |link: Metadata| !link.permissions().readonly();
    descriptor.is_file() && descriptor.symlink_metadata().is_ok_and(writable)
}

fn cut_in_half(descriptor: &Path) -> io::Result<()> {
    let file = File::options().write(true).open(descriptor)?;
    file.set_len(file.metadata()?.len() / 2)
}

fn files_of(call: &Call<'_>) -> Vec<Location> {
    match sys::OnDescriptor::of(call) {
        Some(it) => call.descriptor(*it.fd).into_iter().collect(),
        None => call
            .targets()
            .iter()
            .map(|it| Location::clone(it))
            .collect(),
    }
}

fn starts_thread(call: &Call<'_>) -> bool {
    call.clone_flags(call.thread) & libc::CLONE_THREAD != 0
}
