//! A tool that is not installed.
//!
//! Models `ENOENT` from every call that would find an executable file of one of the names,
//! also through a link of another name or as a script's interpreter, and its absence from
//! listings. A search of folders that do not hold it is no hit.
//!
//! Does not model the absence of a copy or a hard link under another name.

use std::ffi::{OsStr, OsString};
use std::fs::{File, Metadata};
use std::io::Read;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use shakedown_tracer::{Exit, Trap};

use super::listing::Listings;
use super::{Action, Injector};
use crate::calls::{Call, Location, Operation, traps_for};
use crate::fault_handle::FaultHandle;

pub struct HideExecutables {
    names: Vec<OsString>,
    listings: Listings,
}

impl HideExecutables {
    pub fn new(names: &[String]) -> Self {
        Self {
            names: names.iter().map(Into::into).collect(),
            listings: Listings::default(),
        }
    }

    /// The hidden executable that `location` is, or leads through.
    fn hidden(&self, call: &Call<'_>, location: &Location) -> Option<PathBuf> {
        location.metadata()?;
        let mut way = location.links.iter().chain([&location.path]);
        let named = |name: &OsStr| self.names.iter().any(|hidden| hidden == name);
        way.find(|path| path.file_name().is_some_and(named) && is_executable(call, path))
            .cloned()
    }

    fn hidden_interpreter(&self, call: &Call<'_>, script: &Location) -> Option<PathBuf> {
        let mut head = [0; 256];
        let read = script
            .is_file()
            .then(|| File::open(&script.stored)?.read(&mut head))?;
        let line = head[..read.ok()?].strip_prefix(b"#!")?.trim_ascii_start();
        let interpreter = OsStr::from_bytes(line.split(u8::is_ascii_whitespace).next()?);
        self.hidden(
            call,
            &call.locate(libc::AT_FDCWD, interpreter.as_ref(), true)?,
        )
    }
}

impl Injector for HideExecutables {
    fn traps(&self) -> Vec<Trap> {
        traps_for(looks_for_files)
    }

    fn on_call(&mut self, call: &Call<'_>, fault: &mut FaultHandle<'_, '_>) -> Option<Action> {
        let operation = call
            .operation()
            .filter(|&operation| looks_for_files(operation))?;
        if !fault.is_open(call.thread.pid()) || call.open_flags() & libc::O_CREAT != 0 {
            return None;
        }
        if operation == Operation::List {
            let folder = &call.target()?.path;
            let present = self
                .names
                .iter()
                .filter(|name| is_executable(call, &folder.join(name)));
            return self.listings.omit(call, present.cloned().collect());
        }
        call.written_path()?;
        let target = call.target()?;
        let hidden = match self.hidden(call, target) {
            None if operation == Operation::Execute => self.hidden_interpreter(call, target),
            hidden => hidden,
        }?;
        let struck = fault.strikes(call.thread, call.number.name(), hidden.display());
        struck.then_some(Action::Fail(libc::ENOENT))
    }

    fn on_return(&mut self, exit: &mut Exit, fault: &mut FaultHandle<'_, '_>) {
        self.listings.on_return(exit, fault);
    }
}

fn looks_for_files(operation: Operation) -> bool {
    use Operation::{Access, Execute, Inspect, List, Open};
    matches!(operation, Execute | Access | Inspect | Open | List)
}

fn is_executable(call: &Call<'_>, path: &Path) -> bool {
    let executable = |file: &Metadata| file.is_file() && file.mode() & 0o111 != 0;
    let found = call.locate(libc::AT_FDCWD, path, true);
    found.is_some_and(|found| found.metadata().is_some_and(executable))
}
