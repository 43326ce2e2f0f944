//! Starts a program from the store under the name that it was given.
//!
//! The kernel hands a script's path to the interpreter, and looks for the interpreter among the
//! originals. Both are put right here.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::Read;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use nix::unistd::{AccessFlags, access};
use shakedown_tracer::Startup;

use super::changes::{Halt, reach};
use crate::calls::{Call, Target};

/// How much of a script the kernel reads.
const HEAD: usize = 256;

pub struct RedirectedExec {
    /// What the kernel is to execute.
    pub place: PathBuf,
    written: PathBuf,
    /// The interpreter and its option, if `place` is the interpreter's.
    interpreter: Vec<OsString>,
}

impl RedirectedExec {
    /// Returns `None` if the kernel finds everything by itself.
    pub fn of(call: &Call<'_>, program: &Target) -> Result<Option<Self>, Halt> {
        let own_place = reach(program)?;
        let Some(written) = call.written_path() else {
            return Ok(None);
        };
        let exec = |place, interpreter| Self {
            place,
            written: written.into(),
            interpreter,
        };
        let words = first_line(program).unwrap_or_default();
        let interpreter = words.first().map(Path::new);
        match interpreter.and_then(|path| call.locate(libc::AT_FDCWD, path, true)) {
            Some(found) if found.detours && found.errno != 0 => Err(found.errno.into()),
            Some(found) if found.detours => Ok(Some(exec(found.stored, words))),
            _ => Ok(own_place.map(|place| exec(place, Vec::new()))),
        }
    }

    pub fn restore_names(self, startup: &mut Startup) {
        if startup.path != self.place {
            return;
        }
        // For a script, the kernel has put the place after the interpreter and its option.
        let given = startup
            .args
            .iter()
            .take(3)
            .position(|arg| *arg == self.place);
        if let Some(at) = given.or((!self.interpreter.is_empty()).then_some(0)) {
            let mut args = startup.args.clone();
            let words = self.interpreter.into_iter();
            args.splice(at..=at, words.chain([self.written.clone().into()]));
            startup.set_args(args);
        }
        startup.path = self.written;
    }
}

/// The interpreter of a script that may be executed, and its one option.
pub fn first_line(script: &Target) -> Option<Vec<OsString>> {
    if !script.is_file() || access(&script.stored, AccessFlags::X_OK).is_err() {
        return None;
    }
    let mut head = [0; HEAD];
    let read = File::open(&script.stored).ok()?.read(&mut head).ok()?;
    let mut lines = head[..read].strip_prefix(b"#!")?.split(|&it| it == b'\n');
    let words = lines.next()?.trim_ascii();
    let words = words.splitn(2, |&it| it == b' ' || it == b'\t');
    let words = words.map(|word| OsStr::from_bytes(word.trim_ascii()).to_owned());
    Some(words.filter(|word| !word.is_empty()).collect())
}
