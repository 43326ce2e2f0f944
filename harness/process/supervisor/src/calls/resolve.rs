//! Follows a path as the kernel would for a traced thread, through the run's overlay.

use std::ffi::{OsStr, OsString};
use std::fs::{self, Metadata};
use std::io;
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use shakedown_tracer::Stopped;

use crate::overlay::{Layer, Lookup, Overlay};

/// The kernel gives `ELOOP` past this many.
const MOST_LINKS: usize = 40;

/// Where a path leads.
#[derive(Clone, Debug)]
pub struct Location {
    /// The path by which the program knows the file: absolute, with no `..` and no link, as far as
    /// it could be followed.
    pub path: PathBuf,
    pub state: State,
    /// The symbolic links on the way, in order.
    pub links: Vec<PathBuf>,
    /// Where the file really is, which is another place if the run has a copy of it.
    pub stored: PathBuf,
    pub layer: Layer,
    /// The way leads through something that the run has changed, so the kernel would miss it.
    pub detours: bool,
    /// The errno of the step that failed, if the file is unreachable.
    pub errno: i32,
    /// The file does not count as within the folders above it that have these depths: see
    /// [`Overlay::apart_from`].
    apart_from: Range<usize>,
}

#[derive(Clone, Debug)]
pub enum State {
    Present(Metadata),
    /// The file's folder exists, and the file does not.
    Absent,
    /// A step on the way to the file fails, and so will the call.
    Unreachable,
}

/// How to follow a path.
#[derive(Clone, Copy)]
pub struct Walk<'a> {
    /// Whether a link at the end of the path is followed too.
    pub follow: bool,
    /// The thread that `/proc/self` stands for. With `None` that is the harness.
    pub thread: Option<&'a Stopped>,
    pub overlay: Option<&'a Overlay>,
}

impl Walk<'_> {
    /// `from` must be free of links.
    pub fn from(self, from: PathBuf, written: &Path) -> Location {
        let mut here = Location::at(from);
        let mut ahead = Vec::new();
        push_steps(&mut ahead, written);
        if ahead.is_empty() {
            ahead.push(".".into());
        }
        // `name/` means the folder that `name` leads to.
        let follow = self.follow || written.as_os_str().as_bytes().ends_with(b"/");
        while let Some(step) = ahead.pop() {
            let is_last = ahead.is_empty();
            here.step(step, self.thread);
            here.state = match here.look(self.overlay) {
                Ok(found) if found.is_symlink() && (follow || !is_last) => {
                    match here.read_link(&mut ahead, self.overlay) {
                        Some(end) => end,
                        None => continue,
                    }
                }
                Ok(found) if is_last || found.is_dir() => State::Present(found),
                Ok(_) => here.fail(libc::ENOTDIR),
                Err(error) if is_last && error.kind() == io::ErrorKind::NotFound => State::Absent,
                Err(error) => here.fail(error.raw_os_error().unwrap_or(libc::ENOENT)),
            };
            if matches!(here.state, State::Unreachable) {
                here.path.extend(ahead.drain(..).rev());
            }
        }
        here.apart_from = self.overlay.map_or(0..0, |it| it.apart_from(&here.path));
        here
    }
}

impl Location {
    /// Where the harness's own path leads.
    pub fn find(path: &Path, follow: bool) -> Self {
        let walk = Walk {
            follow,
            thread: None,
            overlay: None,
        };
        walk.from("/".into(), path)
    }

    /// What a link in `/proc/PID`, such as that of a descriptor, stands for.
    pub fn of_descriptor(link: &Path, overlay: Option<&Overlay>) -> io::Result<Self> {
        let (stored, file) = (fs::read_link(link)?, fs::metadata(link)?);
        let copied = overlay.and_then(|overlay| overlay.known_as(&stored));
        let layer = match overlay {
            // A memfd or a deleted file has no path to protect.
            _ if file.nlink() == 0 && stored.as_os_str().as_bytes().ends_with(b" (deleted)") => {
                Layer::Direct
            }
            _ if copied.is_some() => Layer::Copy,
            Some(overlay) => overlay.layer_of_original(&stored),
            None => Layer::Direct,
        };
        Ok(Self {
            state: State::Present(file),
            detours: copied.is_some() || layer == Layer::Removed,
            layer,
            stored: stored.clone(),
            apart_from: overlay
                .map_or(0..0, |it| it.apart_from(copied.as_ref().unwrap_or(&stored))),
            ..Self::at(copied.unwrap_or(stored))
        })
    }

    fn at(path: PathBuf) -> Self {
        Self {
            path,
            state: State::Unreachable,
            links: Vec::new(),
            stored: PathBuf::new(),
            layer: Layer::Direct,
            detours: false,
            errno: 0,
            apart_from: 0..0,
        }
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
        self.path.starts_with(folder) && !self.apart_from.contains(&folder.iter().count())
    }

    /// Whether the file is within `folder`, or is reached through a link that is.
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

    fn look(&mut self, overlay: Option<&Overlay>) -> io::Result<Metadata> {
        let lookup = match overlay {
            Some(overlay) => overlay.look(&self.path),
            None => Lookup::at(self.path.clone(), Layer::Direct),
        };
        (self.stored, self.layer) = (lookup.stored, lookup.layer);
        self.detours |= lookup.layer == Layer::Copy;
        lookup.file
    }

    fn fail(&mut self, errno: i32) -> State {
        self.errno = errno;
        State::Unreachable
    }

    /// Puts the link's steps ahead, unless the way ends at the link.
    fn read_link(&mut self, ahead: &mut Vec<OsString>, overlay: Option<&Overlay>) -> Option<State> {
        let mut target = match fs::read_link(&self.stored) {
            Ok(_) if self.links.len() >= MOST_LINKS => return Some(self.fail(libc::ELOOP)),
            Ok(target) => target,
            Err(error) => return Some(self.fail(error.raw_os_error().unwrap_or(libc::ENOENT))),
        };
        if self.is_within(Path::new("/proc")) {
            // A descriptor's link also leads to what has no path: a pipe, a deleted file.
            let is_nameless = !self.path.with_file_name(&target).exists();
            let open = Self::of_descriptor(&self.path, overlay).ok();
            match open.filter(|open| is_nameless || open.path.is_absolute()) {
                Some(open) if ahead.is_empty() && (is_nameless || open.layer == Layer::Removed) => {
                    self.layer = open.layer;
                    return Some(open.state);
                }
                _ if is_nameless => return Some(self.fail(libc::ENOENT)),
                Some(open) => {
                    self.detours |= open.detours;
                    target = open.path;
                }
                None => {}
            }
        }
        self.links.push(self.path.clone());
        self.path.pop();
        push_steps(ahead, &target);
        None
    }
}

/// The next step is the last of `ahead`. The step `/` starts again from the root.
fn push_steps(ahead: &mut Vec<OsString>, path: &Path) {
    // Unlike a path's components, these keep a `.` at the end, which asks for a folder.
    let steps = path.as_os_str().as_bytes().rsplit(|&byte| byte == b'/');
    let steps = steps.filter(|step| !step.is_empty());
    ahead.extend(steps.map(|step| OsStr::from_bytes(step).to_owned()));
    ahead.extend(path.is_absolute().then(|| "/".into()));
}

/// An absolute path with its links resolved, though its end need not exist.
pub fn canonical(path: &Path) -> PathBuf {
    Location::find(path, true).path
}
