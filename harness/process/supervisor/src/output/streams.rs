//! Which writes go to a process's standard streams.
//!
//! Trapping every write would slow any program that writes files, so at first only descriptors
//! 1 and 2 are watched. A process that copies or reopens one of them, as pytest and Julia do,
//! has all its writes trapped from then on.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::os::fd::{AsRawFd, BorrowedFd};
use std::path::PathBuf;

use shakedown_tracer::{Pid, Sysno, Trap, procfs, sys};

use crate::calls::Call;
use crate::tree::{Member, Tree};
use shakedown_evidence::{Role, Stream};

/// These commands of `fcntl` copy a descriptor.
const COPYING: [i32; 2] = [libc::F_DUPFD, libc::F_DUPFD_CLOEXEC];

/// Where a write goes.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Outlet {
    pub stream: Stream,
    pub redirected: bool,
}

pub struct StandardStreams {
    /// What `/proc` calls the run's standard error, if that tells it from standard output.
    stderr: Option<PathBuf>,
    /// What `/proc` calls the streams that the command and its ranks began with.
    shown: HashSet<PathBuf>,
    /// For each process, what `/proc` calls the streams that it has copied.
    copied: HashMap<Pid, HashMap<PathBuf, Stream>>,
}

impl StandardStreams {
    pub const ALL_WRITES: [Trap; 2] = [Trap::always(Sysno::write), Trap::always(Sysno::writev)];

    pub fn traps() -> Vec<Trap> {
        let writes = [1, 2].map(|fd| sys::StreamWrite::traps(|it| it.fd.when_equal(fd)));
        let dups = [1, 2].map(|fd| sys::Duplicate::traps(|it| it.fd.when_equal(fd)));
        let fcntls = COPYING.map(|copy| sys::Fcntl::traps(|it| it.command.when_equal(copy)));
        [writes, dups, fcntls].as_flattened().concat()
    }

    pub fn new(stdout: BorrowedFd<'_>, stderr: BorrowedFd<'_>) -> Self {
        let own = |fd: BorrowedFd<'_>| name_of(Pid(std::process::id() as i32), fd.as_raw_fd());
        Self {
            stderr: own(stderr).filter(|stderr| Some(stderr) != own(stdout).as_ref()),
            shown: own(stdout).into_iter().chain(own(stderr)).collect(),
            copied: HashMap::new(),
        }
    }

    /// A launcher passes on what its rank writes to the streams that it gave it.
    pub fn on_rank_start(&mut self, pid: Pid) {
        let streams = [1, 2].into_iter().filter_map(|fd| name_of(pid, fd));
        self.shown.extend(streams);
    }

    pub fn written_by(&self, call: &Call<'_>, tree: &Tree) -> Option<Outlet> {
        let (tid, fd) = (call.thread.tid(), *sys::StreamWrite::of(call)?.fd);
        let name = name_of(tid, fd);
        let redirected = name.as_ref().is_some_and(|it| !self.shown.contains(it));
        let stream = match fd {
            // Nobody will read what is written to `/dev/null`.
            _ if name
                .as_ref()
                .is_some_and(|it| it.as_os_str() == "/dev/null") =>
            {
                return None;
            }
            1 | 2 => match self.stream_of(tid, fd) {
                Stream::Stdout if redirected && is_helpers_data(call, tree) => return None,
                Stream::Stdout if redirected && is_scripts_data(call, tree) => return None,
                stream => stream,
            },
            _ => *self.copied.get(&call.thread.pid())?.get(&name?)?,
        };
        Some(Outlet { stream, redirected })
    }

    /// Notes a call that copies a stream. Returns whether it is the process's first.
    pub fn note_copy(&mut self, call: &Call<'_>) -> bool {
        let (pid, tid) = (call.thread.pid(), call.thread.tid());
        let Some((fd, name)) = copied_by(call).and_then(|fd| Some((fd, name_of(tid, fd)?))) else {
            return false;
        };
        let (stream, is_first) = (self.stream_of(tid, fd), !self.copied.contains_key(&pid));
        self.copied.entry(pid).or_default().insert(name, stream);
        is_first
    }

    pub fn on_fork(&mut self, parent: Pid, child: Pid) {
        if let Some(copied) = self.copied.get(&parent).cloned() {
            self.copied.insert(child, copied);
        }
    }

    pub fn on_ended(&mut self, pid: Pid) {
        self.copied.remove(&pid);
    }

    /// A shell writes `>&2` through descriptor 1.
    fn stream_of(&self, tid: Pid, fd: i32) -> Stream {
        if fd == 2 || (self.stderr.is_some() && name_of(tid, fd) == self.stderr) {
            Stream::Stderr
        } else {
            Stream::Stdout
        }
    }
}

/// A helper whose output does not go where the program's does is making data, as `cc -E` is.
fn is_helpers_data(call: &Call<'_>, tree: &Tree) -> bool {
    let Some(helper) = tree
        .get(call.thread.pid())
        .filter(|it| it.role() == Role::Helper)
    else {
        return false;
    };
    let own = name_of(call.thread.tid(), 1);
    let mut programs = tree
        .living()
        .filter(|it| it.role() == Role::Program && it.executed);
    !programs.any(|program| program.rank() == helper.rank() && name_of(program.pid, 1) == own)
}

/// A subshell that writes to a pipe of the script's own is making data, as in `mode=$(echo ro)`.
/// If the script passes that on, it starts another program, whose lines are then heard.
fn is_scripts_data(call: &Call<'_>, tree: &Tree) -> bool {
    let is_subshell = |it: &&Member| it.role() == Role::Wrapper && it.record.shell && !it.executed;
    let subshell = tree.get(call.thread.pid()).filter(is_subshell);
    let Some(script) = subshell.and_then(|subshell| tree.origin_of(subshell)) else {
        return false;
    };
    let Some(own) = name_of(call.thread.tid(), 1) else {
        return false;
    };
    own.to_string_lossy().starts_with("pipe:")
        && [1, 2]
            .into_iter()
            .all(|fd| name_of(script.pid, fd).is_some_and(|name| name != own))
}

/// The stream of which a call makes a copy under another number.
fn copied_by(call: &Call<'_>) -> Option<i32> {
    let fd = match (sys::Duplicate::of(call), sys::Fcntl::of(call)) {
        (Some(dup), _) if sys::DuplicateTo::of(call).is_none_or(|to| *to.copy > 2) => *dup.fd,
        (_, Some(fcntl)) if COPYING.contains(&fcntl.command) => *fcntl.fd,
        _ if call.open_flags() & libc::O_CREAT == 0 => return None,
        _ => match call.written_path()?.to_str()? {
            "/dev/stdout" | "/dev/fd/1" | "/proc/self/fd/1" => 1,
            "/dev/stderr" | "/dev/fd/2" | "/proc/self/fd/2" => 2,
            _ => return None,
        },
    };
    matches!(fd, 1 | 2).then_some(fd)
}

fn name_of(tid: Pid, fd: i32) -> Option<PathBuf> {
    fs::read_link(procfs::path(tid, format_args!("fd/{fd}"))).ok()
}
