//! Finds out whether a run's code has one of some words, such as the name of a variable.
//!
//! No call shows that a program reads a variable, but code that does so must name it. This looks at
//! command lines, executables, libraries and small files, such as scripts, and changes nothing.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, Read};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use memchr::memmem;
use shakedown_tracer::{Pid, Trap, procfs};

use super::{Action, Injector, Start, loader};
use crate::calls::{Call, Operation, loader_opens};
use crate::fault_handle::FaultHandle;

/// A larger file that the loader does not open is taken for data.
const LARGEST_SCRIPT: u64 = 1 << 20;

const CHUNK: u64 = 1 << 20;

/// Files in these hold no code, and reading some has effects.
const KERNELS_FOLDERS: [&str; 2] = ["/proc", "/sys"];

pub struct Mention {
    words: Vec<String>,
    searched: HashSet<PathBuf>,
    found: bool,
}

impl Injector for Mention {
    fn traps(&self) -> Vec<Trap> {
        loader_opens()
    }

    fn on_start(&mut self, start: &mut Start<'_>, fault: &mut FaultHandle<'_, '_>) {
        let mut arguments = start.startup.args.iter();
        if arguments.any(|it| self.is_in(it.as_bytes())) {
            self.report(start.pid, &start.startup.path, fault);
        }
        let script = procfs::path(start.pid, "cwd").join(&start.startup.path);
        for file in [procfs::path(start.pid, "exe"), script] {
            if let Ok(file) = fs::canonicalize(file) {
                self.search(start.pid, &file, fault);
            }
        }
    }

    fn on_call(&mut self, call: &Call<'_>, fault: &mut FaultHandle<'_, '_>) -> Option<Action> {
        (call.operation()? == Operation::Open).then_some(())?;
        let file = call.target().filter(|it| it.is_file())?;
        let is_code = file.metadata()?.len() <= LARGEST_SCRIPT
            || loader::opens(call, fault.run, |_| true).is_some();
        // The driver's libraries know such names, and are not what is tested.
        if is_code && loader::replacement(call, fault.run).is_none() {
            self.search(call.thread.pid(), &file.stored, fault);
        }
        None
    }
}

impl Mention {
    pub fn new(words: &[String]) -> Self {
        Self {
            words: words.into(),
            searched: HashSet::new(),
            found: false,
        }
    }

    fn search(&mut self, pid: Pid, file: &Path, fault: &mut FaultHandle<'_, '_>) {
        let is_wanted = !self.found
            && fault.is_open(pid)
            && !KERNELS_FOLDERS.iter().any(|it| file.starts_with(it));
        if is_wanted && self.searched.insert(file.into()) && self.is_in_file(file).unwrap_or(false)
        {
            self.report(pid, file, fault);
        }
    }

    fn report(&mut self, pid: Pid, file: &Path, fault: &mut FaultHandle<'_, '_>) {
        self.found |= fault.is_open(pid);
        fault.strikes(pid, "open", file.display());
    }

    fn is_in_file(&self, path: &Path) -> io::Result<bool> {
        let (file, mut bytes) = (File::open(path)?, Vec::new());
        let overlap = self.words.iter().map(String::len).max().unwrap_or(0);
        while (&file).take(CHUNK).read_to_end(&mut bytes)? > 0 {
            if self.is_in(&bytes) {
                return Ok(true);
            }
            bytes.drain(..bytes.len().saturating_sub(overlap));
        }
        Ok(false)
    }

    fn is_in(&self, bytes: &[u8]) -> bool {
        let mut words = self.words.iter();
        words.any(|word| memmem::find(bytes, word.as_bytes()).is_some())
    }
}
