//! Follows a path as the kernel would for a traced thread.

use std::ffi::OsString;
use std::fs::{self, Metadata};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use shakedown_tracer::Stopped;

/// The kernel gives `ELOOP` past this many.
const MOST_LINKS: usize = 40;

/// Where a path leads.
#[derive(Clone, Debug)]
pub struct Location {
    /// Absolute, with no `..` and no link, as far as it could be followed.
    pub path: PathBuf,
    pub state: State,
    /// The symbolic links on the way, in order.
    pub links: Vec<PathBuf>,
}

#[derive(Clone, Debug)]
pub enum State {
    Present(Metadata),
    /// Its folder is there, and it is not.
    Absent,
    /// The way to it fails, and so will the call.
    Unreachable,
}

impl Location {
    /// `from` must be free of links. Without a thread, `/proc/self` is the harness.
    pub fn find(from: PathBuf, written: &Path, follow: bool, thread: Option<&Stopped>) -> Self {
        let mut here = Self {
            path: from,
            state: State::Unreachable,
            links: Vec::new(),
        };
        let mut ahead = Vec::new();
        push_steps(&mut ahead, written);
        if ahead.is_empty() {
            ahead.push(".".into());
        }
        // `name/` means the folder that `name` leads to.
        let follow = follow || written.as_os_str().as_bytes().ends_with(b"/");
        while let Some(step) = ahead.pop() {
            let is_last = ahead.is_empty();
            here.step(step, thread);
            here.state = match fs::symlink_metadata(&here.path) {
                Ok(found) if found.is_symlink() && (follow || !is_last) => {
                    match here.read_link(&mut ahead) {
                        Some(end) => end,
                        None => continue,
                    }
                }
                Ok(found) if is_last || found.is_dir() => State::Present(found),
                Err(error) if is_last && error.kind() == io::ErrorKind::NotFound => State::Absent,
                _ => State::Unreachable,
            };
            if matches!(here.state, State::Unreachable) {
                here.path.extend(ahead.drain(..).rev());
            }
        }
        here
    }

    /// What a link in `/proc/PID/fd` stands for.
    pub fn of_descriptor(link: &Path) -> io::Result<Self> {
        Ok(Self {
            path: fs::read_link(link)?,
            state: State::Present(fs::metadata(link)?),
            links: Vec::new(),
        })
    }

    pub fn metadata(&self) -> Option<&Metadata> {
        match &self.state {
            State::Present(metadata) => Some(metadata),
            _ => None,
        }
    }

    pub fn is_file(&self) -> bool {
        self.metadata().is_some_and(Metadata::is_file)
    }

    pub fn is_within(&self, folder: &Path) -> bool {
        self.path.starts_with(folder)
    }

    /// It is within `folder`, or is reached through a link that is.
    pub fn depends_on(&self, folder: &Path) -> bool {
        self.is_within(folder) || self.links.iter().any(|link| link.starts_with(folder))
    }

    fn step(&mut self, step: OsString, thread: Option<&Stopped>) {
        let in_proc = thread.filter(|_| self.path == Path::new("/proc"));
        match (step.as_bytes(), in_proc) {
            (b".", _) => {}
            (b"..", _) => _ = self.path.pop(),
            (b"self", Some(thread)) => self.path.push(thread.pid().to_string()),
            (b"thread-self", Some(thread)) => self.path.push(thread.tid().to_string()),
            _ => self.path.push(step),
        }
    }

    /// Puts the link's steps ahead, unless the way ends at the link.
    fn read_link(&mut self, ahead: &mut Vec<OsString>) -> Option<State> {
        let target = fs::read_link(&self.path).ok();
        let Some(target) = target.filter(|_| self.links.len() < MOST_LINKS) else {
            return Some(State::Unreachable);
        };
        // A descriptor's link also leads to what has no path: a pipe, a deleted file.
        if self.is_within(Path::new("/proc")) && !self.path.with_file_name(&target).exists() {
            let found = fs::metadata(&self.path).ok().filter(|_| ahead.is_empty());
            return Some(found.map_or(State::Unreachable, State::Present));
        }
        self.links.push(self.path.clone());
        self.path.pop();
        push_steps(ahead, &target);
        None
    }
}

/// The next step is the last of `ahead`. The step `/` starts again from the root.
fn push_steps(ahead: &mut Vec<OsString>, path: &Path) {
    ahead.extend(path.iter().rev().map(OsString::from));
}

/// An absolute path with its links resolved, though its end need not exist.
pub fn canonical(path: &Path) -> PathBuf {
    Location::find("/".into(), path, true, None).path
}
