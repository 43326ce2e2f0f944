//! One trapped call. Its paths are read and followed once, and only if somebody asks.

use std::cell::{Cell, OnceCell};
use std::ffi::OsStr;
use std::fs::Metadata;
use std::io;
use std::ops::Deref;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use shakedown_tracer::sys::{self, Arg, Operand, Operation};
use shakedown_tracer::{Entry, Remote, Stopped, Syscall, Sysno, procfs};

use super::resolve::{Location, State, Walk};
use crate::overlay::{Layer, Overlay};

pub struct Call<'a> {
    pub thread: &'a Stopped,
    syscall: Syscall,
    operation: Option<Operation>,
    operands: Vec<Operand>,
    overlay: Option<&'a Overlay>,
    written: OnceCell<Option<PathBuf>>,
    targets: OnceCell<Vec<Target>>,
    unreadable: Cell<bool>,
    mistake: Cell<Option<i32>>,
}

/// A file that a call names.
#[derive(Clone, Debug)]
pub struct Target {
    location: Location,
    /// The argument that holds its path. `None` for a descriptor.
    pub path_arg: Option<Arg<Remote>>,
    pub ending: Ending,
}

/// How a path was written at its end, which some calls care about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    Name,
    Slash,
    /// `.` or `..`, which are no entries that could be removed or renamed.
    Dots,
}

impl Ending {
    fn of(written: &Path) -> Self {
        let mut steps = written.as_os_str().as_bytes().rsplit(|&byte| byte == b'/');
        match steps.clone().find(|step| !step.is_empty()) {
            Some(b"." | b"..") => Self::Dots,
            _ if steps.next() == Some(b"") => Self::Slash,
            _ => Self::Name,
        }
    }
}

impl<'a> Call<'a> {
    pub fn new(entry: &'a Entry, overlay: Option<&'a Overlay>) -> Self {
        let syscall = *entry.call();
        let (operation, operands) = syscall.file_operation().unzip();
        Self {
            thread: entry,
            syscall,
            operation,
            operands: operands.unwrap_or_default(),
            overlay,
            written: OnceCell::new(),
            targets: OnceCell::new(),
            unreadable: Cell::new(false),
            mistake: Cell::new(None),
        }
    }

    pub fn operation(&self) -> Option<Operation> {
        self.operation
    }

    /// The process would not let us see the call's arguments.
    pub fn was_unreadable(&self) -> bool {
        self.unreadable.get()
    }

    /// The errno for the bad argument that left the call without [targets](Self::targets).
    pub fn mistake(&self) -> Option<i32> {
        self.mistake.get()
    }

    /// The flags with which the call opens a file, or 0 if it opens none.
    pub fn open_flags(&self) -> i32 {
        if let Some(open) = sys::OpenHow::of(self) {
            let how = self.checked(self.thread.read_words(*open.how));
            return how.map_or(0, |[flags]| flags as i32);
        }
        match self.number {
            Sysno::creat => libc::O_CREAT | libc::O_WRONLY | libc::O_TRUNC,
            _ => sys::Open::of(self).map_or(0, |open| *open.flags),
        }
    }

    /// The argument that holds the first path.
    pub fn path_arg(&self) -> Option<Arg<Remote>> {
        match *self.operands.first()? {
            Operand::Path { path, .. } => Some(path),
            Operand::Descriptor(_) | Operand::Socket { .. } => None,
        }
    }

    /// The descriptor that the call acts on, if it takes one in place of a path.
    pub fn fd(&self) -> Option<i32> {
        match self.operands.first() {
            Some(&Operand::Descriptor(fd)) => Some(fd),
            _ => sys::OnDescriptor::of(self).map(|call| *call.fd),
        }
    }

    /// The first path as the program wrote it, which is cheaper to get than a target.
    pub fn written_path(&self) -> Option<&Path> {
        let read = || self.read_path(self.path_arg()?);
        self.written.get_or_init(read).as_deref()
    }

    /// The files that the call names. There are none if an argument is so bad that it must fail.
    pub fn targets(&self) -> &[Target] {
        self.targets.get_or_init(|| {
            let targets = self.operands.iter().map(|&operand| self.find(operand));
            targets.collect::<Option<_>>().unwrap_or_default()
        })
    }

    pub fn target(&self) -> Option<&Target> {
        self.targets().first()
    }

    /// The file that the call makes or replaces, if it succeeds.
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
        self.checked(Location::of_descriptor(&link, self.overlay))
            .or_else(|| match self.mistake.get() {
                Some(libc::ENOENT) => self.mistaken(libc::EBADF),
                _ => None,
            })
    }

    /// The file behind one of the thread's mappings, if it has a path.
    pub fn mapped_file(&self, mapping: &procfs::Mapping) -> Option<Location> {
        let copied = self.overlay.and_then(|it| it.known_as(&mapping.name));
        let path = copied.as_ref().unwrap_or(&mapping.name);
        (path.is_absolute()).then(|| self.locate(libc::AT_FDCWD, path, false))?
    }

    /// What `at` stands for, which is a descriptor or `AT_FDCWD`.
    pub fn base(&self, at: i32) -> Option<Location> {
        if at != libc::AT_FDCWD {
            return self.descriptor(at);
        }
        let link = procfs::path(self.thread.tid(), "cwd");
        self.checked(Location::of_descriptor(&link, self.overlay))
    }

    /// Where `written` leads for this thread, from the folder `at` or `AT_FDCWD`.
    pub fn locate(&self, at: i32, written: &Path, follow: bool) -> Option<Location> {
        let walk = Walk {
            follow,
            thread: Some(self.thread),
            overlay: self.overlay,
        };
        if written.is_absolute() {
            return Some(walk.from("/".into(), written));
        }
        let base = self.base(at)?;
        if !base.metadata().is_some_and(Metadata::is_dir) {
            return self.mistaken(libc::ENOTDIR);
        }
        let mut found = match base.layer {
            // Something else may be in its place by now, even a link.
            Layer::Removed => walk.from("/".into(), &base.path.join(written)),
            _ => walk.from(base.path, written),
        };
        found.detours |= base.detours;
        Some(found)
    }

    /// The path in the call's socket address, if it has one.
    pub fn socket_path(&self) -> Option<PathBuf> {
        let socket = sys::SocketAddress::of(self)?;
        let mut address = [0; size_of::<libc::sockaddr_un>()];
        let address = address.get_mut(..*socket.length as usize)?;
        self.checked(self.thread.read(*socket.address, address))?;
        let path = address.strip_prefix(&(libc::AF_UNIX as u16).to_ne_bytes())?;
        let path = path.split(|&byte| byte == 0).next()?;
        (!path.is_empty()).then(|| OsStr::from_bytes(path).into())
    }

    fn find(&self, operand: Operand) -> Option<Target> {
        let (at, arg, follow, mut written) = match operand {
            Operand::Descriptor(fd) => return self.descriptor(fd).map(Target::unnamed),
            Operand::Socket { address, follow } => {
                (libc::AT_FDCWD, address.address, follow, self.socket_path()?)
            }
            Operand::Path {
                folder,
                path,
                follow,
                is_optional,
            } => {
                let written = match Some(path) == self.path_arg() {
                    true => self.written_path().map(Path::to_owned),
                    false => self.read_path(path),
                };
                let Some(written) = written else {
                    return is_optional.then(|| self.base(folder))?.map(Target::unnamed);
                };
                (folder, path, follow && self.may_follow(), written)
            }
        };
        let ending = Ending::of(&written);
        if ending == Ending::Slash
            && let Operation::Create | Operation::Remove | Operation::Rename = self.operation?
        {
            // These calls mean the entry itself, even if it is a link.
            written = written.components().collect();
        }
        Some(Target {
            location: self.locate(at, &written, follow)?,
            path_arg: Some(arg),
            ending,
        })
    }

    /// Whether the flags of an open allow a link at the end of its path to be followed.
    fn may_follow(&self) -> bool {
        const NEW: i32 = libc::O_CREAT | libc::O_EXCL;
        let flags = self.open_flags();
        flags & libc::O_NOFOLLOW == 0 && flags & NEW != NEW
    }

    fn read_path(&self, arg: Arg<Remote>) -> Option<PathBuf> {
        let text = self.checked(self.thread.read_string(*arg))?;
        match text.len() {
            0 => self.mistaken(libc::ENOENT),
            _ => Some(text.into()),
        }
    }

    fn mistaken<T>(&self, errno: i32) -> Option<T> {
        self.mistake.set(Some(errno));
        None
    }

    fn checked<T>(&self, result: io::Result<T>) -> Option<T> {
        let denied = |error: &io::Error| error.kind() == io::ErrorKind::PermissionDenied;
        if result.as_ref().is_err_and(denied) {
            self.unreadable.set(true);
        }
        result.map_or_else(|error| self.mistaken(error.raw_os_error()?), Some)
    }
}

impl Target {
    fn unnamed(location: Location) -> Self {
        Self {
            location,
            path_arg: None,
            ending: Ending::Name,
        }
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
