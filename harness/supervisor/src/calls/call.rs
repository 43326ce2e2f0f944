//! One trapped call. Its paths are read and followed once, and only if somebody asks.

use std::cell::{Cell, OnceCell};
use std::ffi::OsStr;
use std::ops::Deref;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::{fs, io};

use shakedown_tracer::{Entry, Stopped, Syscall, Sysno, procfs};

use super::resolve::{Location, State};
use super::table::{Follow, LOCK_COMMANDS, Operand, Operation, Row, row_of};

pub struct Call<'a> {
    pub thread: &'a Stopped,
    syscall: Syscall,
    row: Option<&'static Row>,
    written: OnceCell<Option<PathBuf>>,
    targets: OnceCell<Vec<Target>>,
    unreadable: Cell<bool>,
}

/// A file that a call names.
#[derive(Clone, Debug)]
pub struct Target {
    location: Location,
    /// The argument that holds its path. `None` for a descriptor.
    pub path_arg: Option<usize>,
}

impl<'a> Call<'a> {
    pub fn new(entry: &'a Entry) -> Self {
        let syscall = *entry.call();
        let other_fcntl =
            syscall.number == Sysno::fcntl && !LOCK_COMMANDS.contains(&syscall.int(1));
        Self {
            thread: entry,
            syscall,
            row: row_of(syscall.number).filter(|_| !other_fcntl),
            written: OnceCell::new(),
            targets: OnceCell::new(),
            unreadable: Cell::new(false),
        }
    }

    pub fn operation(&self) -> Option<Operation> {
        self.row.map(|row| row.0)
    }

    /// The process would not let us see the call's arguments.
    pub fn was_unreadable(&self) -> bool {
        self.unreadable.get()
    }

    /// 0 unless it opens a file.
    pub fn open_flags(&self) -> i32 {
        match self.number {
            Sysno::open => self.int(1),
            Sysno::openat => self.int(2),
            Sysno::creat => libc::O_CREAT | libc::O_WRONLY | libc::O_TRUNC,
            Sysno::openat2 => {
                let how = self.checked(self.thread.read_words(self.pointer(2)));
                how.map_or(0, |[flags]| flags as i32)
            }
            _ => 0,
        }
    }

    /// The argument that holds the first path.
    pub fn path_arg(&self) -> Option<usize> {
        match *self.row?.1.first()? {
            Operand::Path(arg, _) => Some(arg),
            Operand::At(folder, _) => Some(folder + 1),
            Operand::Fd(_) | Operand::SocketAddress(_) => None,
        }
    }

    /// The first path as the program wrote it, which is cheaper to get than a target.
    pub fn written_path(&self) -> Option<&Path> {
        let read = || self.read_path(self.path_arg()?);
        self.written.get_or_init(read).as_deref()
    }

    /// The files that it names. None, if an argument is so bad that the call must fail.
    pub fn targets(&self) -> &[Target] {
        self.targets.get_or_init(|| {
            let operands = self.row.map_or(&[][..], |row| row.1).iter();
            let targets = operands.map(|&operand| self.find(operand));
            targets.collect::<Option<_>>().unwrap_or_default()
        })
    }

    pub fn target(&self) -> Option<&Target> {
        self.targets().first()
    }

    /// What it makes or replaces, if it succeeds.
    pub fn creates(&self) -> Option<&Target> {
        let target = match self.operation()? {
            Operation::Open if self.open_flags() & libc::O_CREAT != 0 => self.target(),
            Operation::Create | Operation::Rename | Operation::Link => self.targets().last(),
            _ => None,
        };
        target.filter(|target| !matches!(target.state, State::Unreachable))
    }

    /// The file behind one of the thread's descriptors.
    pub fn descriptor(&self, fd: i32) -> Option<Location> {
        let link = procfs::path(self.thread.tid(), format_args!("fd/{fd}"));
        self.checked(Location::of_descriptor(&link))
    }

    /// Where `written` leads for this thread, from the folder `at` or `AT_FDCWD`.
    pub fn locate(&self, at: i32, written: &Path, follow: bool) -> Option<Location> {
        let from = match at {
            _ if written.is_absolute() => "/".into(),
            libc::AT_FDCWD => {
                self.checked(fs::read_link(procfs::path(self.thread.tid(), "cwd")))?
            }
            _ => self.descriptor(at)?.path,
        };
        let found = || Location::find(from.clone(), written, follow, Some(self.thread));
        from.is_absolute().then(found)
    }

    /// The path in the socket address at `arg`, whose length is the next argument.
    pub fn socket_path(&self, arg: usize) -> Option<PathBuf> {
        let mut address = [0; size_of::<libc::sockaddr_un>()];
        let address = address.get_mut(..self.int(arg + 1) as usize)?;
        self.checked(self.thread.read(self.pointer(arg), address))?;
        let path = address.strip_prefix(&(libc::AF_UNIX as u16).to_ne_bytes())?;
        let path = path.split(|&byte| byte == 0).next()?;
        (!path.is_empty()).then(|| OsStr::from_bytes(path).into())
    }

    fn find(&self, operand: Operand) -> Option<Target> {
        let by_descriptor = |fd| Some((self.descriptor(fd)?, None));
        let by_path = |at, arg, follow| {
            let written = if Some(arg) == self.path_arg() {
                self.written_path().map(Path::to_owned)
            } else {
                self.read_path(arg)
            };
            match written {
                Some(path) => Some((self.locate(at, &path, self.follows(follow))?, Some(arg))),
                // With no path, the call is about the descriptor itself.
                None => by_descriptor(at),
            }
        };
        let (location, path_arg) = match operand {
            Operand::Fd(arg) => by_descriptor(self.int(arg))?,
            Operand::Path(arg, follow) => by_path(libc::AT_FDCWD, arg, follow)?,
            Operand::At(arg, follow) => by_path(self.int(arg), arg + 1, follow)?,
            Operand::SocketAddress(arg) => {
                let path = self.socket_path(arg)?;
                (self.locate(libc::AT_FDCWD, &path, false)?, Some(arg))
            }
        };
        Some(Target { location, path_arg })
    }

    fn follows(&self, follow: Follow) -> bool {
        const NEW: i32 = libc::O_CREAT | libc::O_EXCL;
        match follow {
            Follow::Yes => true,
            Follow::No => false,
            Follow::Unless(arg) => self.int(arg) & libc::AT_SYMLINK_NOFOLLOW == 0,
            Follow::If(arg) => self.int(arg) & libc::AT_SYMLINK_FOLLOW != 0,
            Follow::AsOpenFlagsSay => {
                let flags = self.open_flags();
                flags & libc::O_NOFOLLOW == 0 && flags & NEW != NEW
            }
        }
    }

    fn read_path(&self, arg: usize) -> Option<PathBuf> {
        let text = self.checked(self.thread.read_string(self.pointer(arg)))?;
        (!text.is_empty()).then(|| text.into())
    }

    fn checked<T>(&self, result: io::Result<T>) -> Option<T> {
        let denied = |error: &io::Error| error.kind() == io::ErrorKind::PermissionDenied;
        if result.as_ref().is_err_and(denied) {
            self.unreadable.set(true);
        }
        result.ok()
    }
}

impl Deref for Call<'_> {
    type Target = Syscall;

    fn deref(&self) -> &Syscall {
        &self.syscall
    }
}

impl Deref for Target {
    type Target = Location;

    fn deref(&self) -> &Location {
        &self.location
    }
}
