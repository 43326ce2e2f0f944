//! Starts the command: the child waits to be seized, installs the filter and executes.

use std::collections::BTreeMap;
use std::ffi::{CString, OsStr, OsString, c_int};
use std::io;
use std::os::fd::{AsRawFd, BorrowedFd, RawFd};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::sync::atomic::{AtomicI32, Ordering::SeqCst};

use syscalls::Sysno;

use crate::cloned_child::{ClonedChild, Task, block_signals, die_with, raw};
use crate::wait::wait;
use crate::{Error, Pid, Trap, filter, ptrace};

/// What to run. If it cannot be executed, it says so and exits with 127 or 126, as in a shell.
pub struct Command<'a> {
    /// The first word is looked up in the `PATH` of `env`.
    pub argv: &'a [OsString],
    pub env: &'a BTreeMap<OsString, OsString>,
    /// The working directory. An empty path means the caller's.
    pub dir: &'a Path,
    pub streams: Streams<'a>,
    /// Calls that no [`Trap`] can name give `ENOSYS`, so that none goes round the traps.
    pub known_calls_only: bool,
}

#[derive(Clone, Copy)]
pub enum Streams<'a> {
    /// The command gets the caller's descriptors, terminal, process group and ignored signals.
    Inherit,
    /// The command gets only these, as 0, 1 and 2, in a new session and with no core dumps.
    Detached([BorrowedFd<'a>; 3]),
}

/// All that the child needs, prepared so that it only makes system calls.
pub(crate) struct ChildSetup {
    parent: u32,
    dir: CString,
    streams: Option<[RawFd; 3]>,
    filter: Vec<libc::sock_filter>,
    /// Where the program may be, each with the arguments that run it as a shell script.
    candidates: Vec<(CString, Strings)>,
    argv: Strings,
    env: Strings,
    complaint: Vec<u8>,
    seized: AtomicI32,
    setup_errno: AtomicI32,
    filter_errno: AtomicI32,
}

impl ChildSetup {
    pub fn prepare(command: &Command<'_>, traps: &[Trap]) -> io::Result<Self> {
        let Some((program, args)) = command.argv.split_first() else {
            return Err(io::Error::other("the command is empty"));
        };
        let candidates = search_path(program, command.env).into_iter().map(|path| {
            let script = [OsStr::new("sh"), &path].into_iter();
            let script = Strings::new(script.chain(args.iter().map(OsString::as_os_str)))?;
            Ok((CString::new(path.as_bytes())?, script))
        });
        let variables = command.env.iter();
        let variables = variables.map(|(name, value)| [&**name, value].join(OsStr::new("=")));
        let mut filter = Vec::new();
        if command.known_calls_only {
            filter.extend(filter::refuse_unknown_calls());
        }
        filter.extend(filter::compile(traps));
        Ok(Self {
            parent: std::process::id(),
            dir: CString::new(command.dir.as_os_str().as_bytes())?,
            streams: match command.streams {
                Streams::Inherit => None,
                Streams::Detached(streams) => Some(streams.map(|fd| fd.as_raw_fd())),
            },
            filter,
            candidates: candidates.collect::<io::Result<_>>()?,
            argv: Strings::new(command.argv)?,
            env: Strings::new(variables)?,
            complaint: [b"shakedown: ", program.as_bytes(), b": "].concat(),
            seized: AtomicI32::new(0),
            setup_errno: AtomicI32::new(0),
            filter_errno: AtomicI32::new(0),
        })
    }

    /// Why the child ended before it could try the command.
    pub fn failure(&self) -> Option<Error> {
        let error = io::Error::from_raw_os_error;
        match (
            self.setup_errno.load(SeqCst),
            self.filter_errno.load(SeqCst),
        ) {
            (0, 0) => None,
            (0, errno) => Some(Error::Denied("seccomp", error(errno))),
            (errno, _) => Some(Error::Io(error(errno))),
        }
    }

    /// Our handlers must not run in the child, whose memory is still ours.
    fn reset_signals(&self) {
        for signal in 1..=64 {
            let (default, mut old) = ([libc::SIG_DFL, 0, 0, 0], [0_usize; 4]);
            // Rust's runtime ignores SIGPIPE, which the caller did not ask for.
            let keep_ignored = self.streams.is_none() && signal != libc::SIGPIPE as usize;
            // SAFETY: each pointer is to a live kernel `sigaction`, which is four words.
            unsafe {
                let _ = raw(Sysno::rt_sigaction, [signal, 0, &raw mut old as usize, 8]);
                if old[0] != libc::SIG_DFL && !(old[0] == libc::SIG_IGN && keep_ignored) {
                    let _ = raw(
                        Sysno::rt_sigaction,
                        [signal, default.as_ptr() as usize, 0, 8],
                    );
                }
            }
        }
    }

    fn set_up(&self) -> Result<(), i32> {
        // SAFETY: the pointers are to a live string and a live `rlimit`.
        unsafe {
            if !self.dir.is_empty() {
                raw(Sysno::chdir, [self.dir.as_ptr() as usize])?;
            }
            let Some(streams) = self.streams else {
                return Ok(());
            };
            raw(Sysno::setsid, [])?;
            for (to, from) in streams.into_iter().enumerate() {
                raw(Sysno::dup2, [from as usize, to])?;
            }
            // On a kernel without this call, close-on-exec still keeps runs apart.
            let _ = raw(Sysno::close_range, [3, u32::MAX as usize]);
            let (core, mut limit) = (libc::RLIMIT_CORE as usize, [0_u64; 2]);
            raw(Sysno::getrlimit, [core, &raw mut limit as usize])?;
            limit[0] = 0;
            raw(Sysno::setrlimit, [core, &raw const limit as usize])?;
        }
        Ok(())
    }

    fn await_tracer(&self) {
        let request = [self.seized.as_ptr() as usize, libc::FUTEX_WAIT as usize, 0];
        while self.seized.load(SeqCst) == 0 {
            // SAFETY: the futex is live.
            let _ = unsafe { raw(Sysno::futex, request) };
        }
    }

    fn install_filter(&self) -> Result<usize, i32> {
        let program = libc::sock_fprog {
            len: self.filter.len() as u16,
            filter: self.filter.as_ptr().cast_mut(),
        };
        let mode = libc::SECCOMP_SET_MODE_FILTER as usize;
        // Without this flag older kernels turn on a mitigation that slows the program.
        let full_speed = libc::SECCOMP_FILTER_FLAG_SPEC_ALLOW as usize;
        // SAFETY: the program is live, and only read.
        unsafe {
            raw(Sysno::prctl, [libc::PR_SET_NO_NEW_PRIVS as usize, 1])?;
            let install = |flags| raw(Sysno::seccomp, [mode, flags, &raw const program as usize]);
            install(full_speed).or_else(|_| install(0))
        }
    }

    /// Searches as `execvp` does, and returns the errno that best explains the failure.
    fn execute(&self) -> i32 {
        let execve = |path: *const libc::c_char, argv: &Strings| {
            let request = [path as usize, argv.address(), self.env.address()];
            // SAFETY: the path and both lists are live and terminated.
            unsafe { raw(Sysno::execve, request) }.err().unwrap_or(0)
        };
        let mut reason = libc::ENOENT;
        for (path, script) in &self.candidates {
            match execve(path.as_ptr(), &self.argv) {
                libc::ENOENT | libc::ENOTDIR => {}
                libc::EACCES => reason = libc::EACCES,
                libc::ENOEXEC => return execve(c"/bin/sh".as_ptr(), script),
                other => return other,
            }
        }
        reason
    }
}

impl Task for ChildSetup {
    fn run(&self) -> c_int {
        if !die_with(self.parent) {
            return 126;
        }
        self.reset_signals();
        if let Err(errno) = self.set_up() {
            self.setup_errno.store(errno, SeqCst);
        }
        self.await_tracer();
        if let Err(errno) = self.install_filter() {
            self.filter_errno.store(errno, SeqCst);
        }
        if self.setup_errno.load(SeqCst) != 0 || self.filter_errno.load(SeqCst) != 0 {
            return 126;
        }
        block_signals(0);
        let (code, reason) = match self.execute() {
            libc::ENOENT => (127, "command not found"),
            errno => {
                let words = syscalls::Errno::new(errno).description();
                (126, words.unwrap_or("cannot be executed"))
            }
        };
        let line = [&self.complaint[..], reason.as_bytes(), b"\n"].map(io::IoSlice::new);
        // SAFETY: an `IoSlice` is an `iovec`, and all three are live.
        let _ = unsafe { raw(Sysno::writev, [2, line.as_ptr() as usize, line.len()]) };
        code
    }
}

/// Starts the child and seizes it.
///
/// # Safety
/// The caller must keep the promise that [`ClonedChild::start`] asks for.
pub(crate) unsafe fn start(setup: &mut ClonedChild<ChildSetup>) -> Result<Pid, Error> {
    // SAFETY: by the caller's promise.
    let child = unsafe { setup.start(libc::SIGCHLD) }?;
    if let Err(error) = ptrace::seize(child) {
        child.signal(libc::SIGKILL);
        wait(Some(child), 0);
        return Err(Error::Denied("ptrace", error));
    }
    let seized = &setup.task().seized;
    seized.store(1, SeqCst);
    let request = [seized.as_ptr() as usize, libc::FUTEX_WAKE as usize, 1];
    // SAFETY: the futex is live.
    let _ = unsafe { raw(Sysno::futex, request) };
    Ok(child)
}

/// Lists where the program may be. The child tries each place itself, under the filter, because
/// what a traced call finds may differ from what the harness would.
fn search_path(program: &OsStr, env: &BTreeMap<OsString, OsString>) -> Vec<OsString> {
    if program.is_empty() || program.as_bytes().contains(&b'/') {
        return vec![program.into()];
    }
    let path = env.get(OsStr::new("PATH")).map(OsString::as_os_str);
    let folders = std::env::split_paths(path.unwrap_or("/usr/bin:/bin".as_ref()));
    folders.map(|dir| dir.join(program).into()).collect()
}

/// A list of C strings that ends in a null pointer.
struct Strings {
    _owned: Vec<CString>,
    pointers: Vec<*const libc::c_char>,
}

impl Strings {
    fn new(texts: impl IntoIterator<Item = impl AsRef<OsStr>>) -> io::Result<Self> {
        let texts = texts.into_iter();
        let owned = texts.map(|text| CString::new(text.as_ref().as_bytes()));
        let owned = owned.collect::<Result<Vec<_>, _>>()?;
        let pointers = owned.iter().map(|text| text.as_ptr());
        Ok(Self {
            pointers: pointers.chain([std::ptr::null()]).collect(),
            _owned: owned,
        })
    }

    fn address(&self) -> usize {
        self.pointers.as_ptr() as usize
    }
}
