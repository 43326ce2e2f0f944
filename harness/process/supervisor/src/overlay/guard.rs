//! Applies an overlay to the calls of a job.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use shakedown_tracer::{Edit, Entry, Exit, Pid, Startup, Sysno, Trap, sys};

use super::changes::{Halt, is_change, reach, refuse};
use super::disguise::{Attributes, tell_path};
use super::listing::Listings;
use super::moves::is_in_use;
use super::redirect::send;
use super::scripts::RedirectedExec;
use super::sharing::{Share, launchers_folders};
use super::store::Store;
use super::traps::{self, CHANGING_REQUESTS, UNFOLLOWED};
use super::{Layer, Overlay};
use crate::Job;
use crate::calls::{Call, Operation};
use crate::tree::Tree;

pub struct Guard {
    overlay: Rc<Overlay>,
    /// Whether a store holds anything. Until then, calls that change nothing are left alone.
    is_used: bool,
    listings: Listings,
    /// For each thread, the result that must be corrected.
    awaited: HashMap<Pid, Awaited>,
    /// For each process, the `execve` that was sent to a copy.
    execs: HashMap<Pid, RedirectedExec>,
    share: Option<Share>,
}

enum Awaited {
    Listing(PathBuf),
    Attributes(Attributes),
}

impl Guard {
    pub fn of(job: &Job, is_agent: bool) -> Option<Self> {
        let mut overlay = job.overlay.clone()?;
        let mut share = None;
        if is_agent {
            overlay.writable.extend(launchers_folders(&job.env));
            // A node without `/dev/shm` has nothing to clear up.
            share = Share::take(&overlay).ok();
        }
        Some(Self {
            overlay: Rc::new(overlay),
            is_used: false,
            listings: Listings::default(),
            awaited: HashMap::new(),
            execs: HashMap::new(),
            share,
        })
    }

    pub fn traps() -> Vec<Trap> {
        traps::all()
    }

    /// Call this last, just before the call goes on. After an error, which says why, the call
    /// has been failed and the run must end.
    pub fn on_call(&mut self, entry: &mut Entry, tree: &Tree) -> Result<(), String> {
        let overlay = Rc::clone(&self.overlay);
        let call = Call::new(entry, Some(&overlay));
        // An injector has answered it, or sent it to a file of the harness's.
        if entry.is_answered() || call.path_arg().is_some_and(|arg| entry.has_changed(arg)) {
            return Ok(());
        }
        let edits = self.decide(&call, tree);
        let apply = |edits: Vec<Edit>| edits.into_iter().try_for_each(|edit| entry.apply(edit));
        let done = edits.map(apply).and_then(|applied| match applied {
            Err(error) if error.raw_os_error() != Some(libc::ESRCH) => {
                refuse(Path::new("/"), &format!("it cannot be changed: {error}"))
            }
            _ => Ok(()),
        });
        if self.awaited.contains_key(&entry.tid()) {
            entry.await_exit();
        }
        match done {
            Ok(()) => {}
            Err(Halt::Done) => entry.answer(0),
            Err(Halt::Fail(errno)) => entry.fail(errno),
            Err(Halt::Refuse { path, why }) => {
                entry.fail(libc::EPERM);
                return Err(explain(entry, tree, &overlay, &path, &why));
            }
        }
        Ok(())
    }

    /// Call this first. Returns false if the call is to be made again, and so has no result.
    pub fn on_return(&mut self, exit: &mut Exit) -> bool {
        // The kernel has just used the buffer, so these fail only if the thread has died.
        match self.awaited.remove(&exit.tid()) {
            Some(Awaited::Attributes(attributes)) => _ = attributes.tell(exit),
            Some(Awaited::Listing(folder)) => {
                if let Some(store) = self.overlay.store_for(&folder) {
                    let listed = self.listings.on_return(exit, &folder, store);
                    return listed.unwrap_or(true);
                }
            }
            None => {}
        }
        true
    }

    /// A process has loaded a program, and nobody has looked at it yet.
    pub fn on_start(&mut self, pid: Pid, startup: &mut Startup) {
        self.listings.forget(pid);
        if let Some(exec) = self.execs.remove(&pid) {
            exec.restore_names(startup);
        }
    }

    pub fn on_thread_ended(&mut self, tid: Pid) {
        self.awaited.remove(&tid);
    }

    pub fn on_ended(&mut self, pid: Pid) {
        self.listings.forget(pid);
        self.execs.remove(&pid);
    }

    fn decide(&mut self, call: &Call<'_>, tree: &Tree) -> Result<Vec<Edit>, Halt> {
        let root = Path::new("/");
        if UNFOLLOWED.contains(&call.number) {
            return refuse(root, "paths cannot be followed beyond that call");
        } else if let Some(ioctl) = sys::Ioctl::of(call)
            && CHANGING_REQUESTS.contains(&(*ioctl.request as u32))
        {
            return match call.descriptor(*ioctl.fd) {
                Some(it) if matches!(it.layer, Layer::Direct | Layer::Copy) => Ok(Vec::new()),
                Some(it) => refuse(&it.path, "the call takes no path"),
                None => Err(libc::EBADF.into()),
            };
        } else if has_own_rules(call) {
            return Err(libc::ENOSYS.into());
        }
        let is_by_name = |it: Operation| it.takes_path() || it == Operation::List;
        if is_change(call) {
            return self.change(call, tree);
        } else if call.number != Sysno::getcwd && !call.operation().is_some_and(is_by_name) {
            return Ok(Vec::new());
        }
        self.is_used = self.is_used || self.overlay.stores().into_iter().any(Store::is_used);
        if self.is_used {
            return self.look(call);
        }
        Ok(Vec::new())
    }

    fn change(&self, call: &Call<'_>, tree: &Tree) -> Result<Vec<Edit>, Halt> {
        if call.targets().is_empty() {
            let root = Path::new("/");
            return match call.mistake() {
                _ if call.was_unreadable() => refuse(root, "the process is not dumpable"),
                Some(libc::ENAMETOOLONG) => refuse(root, "its path is too long to follow"),
                Some(errno) => Err(errno.into()),
                // A socket's address need not be a path.
                None => Ok(Vec::new()),
            };
        }
        let places = self.overlay.route(call)?;
        if call.operation() == Some(Operation::Rename)
            && let Some(folder) = call.targets().iter().find(|it| is_in_use(it, tree))
        {
            return refuse(
                &folder.path,
                "a process has it open, and would not move with it",
            );
        }
        let mut edits = Vec::new();
        for (target, place) in call.targets().iter().zip(places) {
            edits.extend(send(call, target, place, &self.overlay)?);
        }
        Ok(edits)
    }

    fn look(&mut self, call: &Call<'_>) -> Result<Vec<Edit>, Halt> {
        if let Some(length) = tell_path(call, &self.overlay) {
            return Ok(vec![Edit::Answer(length?)]);
        }
        let Some(target) = call.target() else {
            return Ok(Vec::new());
        };
        let (tid, store) = (call.thread.tid(), self.overlay.store_for(&target.path));
        let merged = store.filter(|_| target.layer == Layer::Merged);
        let place = match (call.operation(), merged) {
            (Some(Operation::List), Some(store)) => {
                self.listings.on_call(call, &target.path, store);
                let folder = target.path.clone();
                self.awaited.insert(tid, Awaited::Listing(folder));
                None
            }
            // The kernel gives this errno for any folder that has been removed.
            (Some(Operation::List), _) if target.layer == Layer::Removed => {
                return Err(libc::ENOENT.into());
            }
            (Some(Operation::Execute), _) => RedirectedExec::of(call, target)?.map(|exec| {
                let place = exec.place.clone();
                self.execs.insert(call.thread.pid(), exec);
                place
            }),
            (_, Some(_)) if target.path_arg.is_some() && asks_for_attributes(call) => {
                Some(self.overlay.holder_of_attributes(target))
            }
            _ => reach(target)?,
        };
        if let Some(attributes) = Attributes::asked_by(call, &self.overlay) {
            self.awaited.insert(tid, Awaited::Attributes(attributes));
        }
        send(call, target, place, &self.overlay)
    }
}

impl Drop for Guard {
    fn drop(&mut self) {
        self.share.iter().for_each(Share::leave);
    }
}

/// Whether `openat2` is to follow its path by other rules than ours. Programs that are refused
/// fall back, as on an old kernel.
fn has_own_rules(call: &Call<'_>) -> bool {
    sys::OpenHow::of(call).is_some_and(|open| {
        let how = call.thread.read_words(*open.how);
        how.map_or(true, |[_flags, _mode, resolve]| resolve != 0)
    })
}

/// Whether the call asks about permissions or attributes, which a folder's copy holds.
fn asks_for_attributes(call: &Call<'_>) -> bool {
    call.operation() == Some(Operation::Access) || call.number.name().contains("xattr")
}

fn explain(entry: &Entry, tree: &Tree, overlay: &Overlay, path: &Path, why: &str) -> String {
    let member = tree.get(entry.pid());
    let name = member.map_or("the program", |member| &member.record.name);
    let (call, file) = (entry.call().number, path.display());
    let mut flags = format!("--writable {file}");
    let what = match (path.parent(), &overlay.borrowed) {
        (Some(_), _) => format!("{call} of {file}, which can have no private copy"),
        (None, borrowed) => {
            flags.extend(
                borrowed
                    .iter()
                    .map(|it| format!(" --writable {}", it.display())),
            );
            format!("{call}, which could change any file")
        }
    };
    format!(
        "{name} was stopped before {what}: {why}; to let it change your files, use the key \
         `writable`, or {flags}"
    )
}
