//! A read-only mount.
//!
//! Models which calls fail and with which errno, in the kernel's order of checks, by any route
//! to the path. One that begins late also fails writes to files that are already open, as a
//! file system does that turns read-only after an error.
//!
//! Does not model `/proc/mounts`, a device number of its own, or stores to a shared mapping.

use std::mem::offset_of;
use std::path::{Path, PathBuf};

use libc::{EBUSY, EROFS, EXDEV, O_CREAT, O_EXCL, O_RDWR, O_TRUNC, O_WRONLY};
use nix::unistd::{AccessFlags, access};
use shakedown_tracer::{Exit, Trap, sys};

use super::{Action, Injector};
use crate::calls::{Call, Location, Operation, State, canonical, opens_with, traps_for};
use crate::fault_handle::FaultHandle;

const WRITING: i32 = O_WRONLY | O_RDWR | O_CREAT | O_TRUNC;

pub struct ReadOnly {
    mount: PathBuf,
    begins_late: bool,
}

impl ReadOnly {
    pub fn new(path: &Path, begins_late: bool) -> Self {
        let mount = canonical(path);
        Self { mount, begins_late }
    }

    /// The errno that the mount gives, where the call would get another result without it.
    fn refusal(&self, call: &Call<'_>) -> Option<i32> {
        let refused = match (call.operation()?, call.targets()) {
            (Operation::Rename, [from, to]) => return self.refuse_rename(from, to),
            (Operation::Link, [from, to]) => return self.refuse_link(from, to),
            (_, [target, ..]) if !target.is_within(&self.mount) => false,
            (Operation::Remove, [target]) if target.path == self.mount => {
                return target.metadata().map(|_| EBUSY);
            }
            (Operation::Remove, [target]) => !matches!(target.state, State::Unreachable),
            (Operation::Open, [target]) => refuses_open(target, call.open_flags()),
            (Operation::Create, [target]) => matches!(target.state, State::Absent),
            (Operation::Modify, [target]) => target.metadata().is_some(),
            (Operation::Truncate, [target]) => {
                target.is_file() && (target.path_arg.is_some() || self.begins_late)
            }
            (Operation::Write, [target, ..]) => target.is_file() && self.begins_late,
            (Operation::Access, [target]) => {
                let stored = target
                    .metadata()
                    .is_some_and(|it| it.is_file() || it.is_dir());
                stored && may_write(&target.stored)
            }
            _ => false,
        };
        refused.then_some(EROFS)
    }

    fn refuse_rename(&self, from: &Location, to: &Location) -> Option<i32> {
        let on_mount = |it: &Location| it.is_within(&self.mount) && it.path != self.mount;
        match (&from.state, &to.state) {
            (State::Unreachable, _) | (_, State::Unreachable) => None,
            _ if on_mount(from) && on_mount(to) => Some(EROFS),
            _ if on_mount(from) || on_mount(to) => Some(EXDEV),
            (State::Absent, _) => None,
            (_, State::Absent) if to.path == self.mount => Some(EROFS),
            _ => (from.path == self.mount || to.path == self.mount).then_some(EBUSY),
        }
    }

    fn refuse_link(&self, from: &Location, to: &Location) -> Option<i32> {
        match (&from.state, &to.state) {
            (State::Present(_), State::Absent) if to.is_within(&self.mount) => Some(EROFS),
            (State::Present(_), State::Absent) if from.is_within(&self.mount) => Some(EXDEV),
            _ => None,
        }
    }

    /// Whether the call's paths are worth following. Another fault may have trapped it.
    fn concerns(&self, call: &Call<'_>) -> bool {
        match call.operation() {
            Some(Operation::Open) => call.open_flags() & WRITING != 0,
            Some(Operation::Access) => {
                sys::Access::of(call).is_some_and(|it| *it.mode & libc::W_OK != 0)
            }
            operation => operation.is_some_and(|operation| self.always_traps(operation)),
        }
    }

    fn always_traps(&self, operation: Operation) -> bool {
        use Operation::{Create, InspectFileSystem, Link, Modify, Remove, Rename, Truncate, Write};
        matches!(
            operation,
            Create | Remove | Rename | Link | Modify | Truncate | InspectFileSystem
        ) || (operation == Write && self.begins_late)
    }
}

impl Injector for ReadOnly {
    fn traps(&self) -> Vec<Trap> {
        let mut traps = traps_for(|operation| self.always_traps(operation));
        traps.extend(opens_with(WRITING));
        traps.extend(sys::Access::traps(|it| it.mode.when_any_bit(libc::W_OK)));
        traps
    }

    fn on_call(&mut self, call: &Call<'_>, fault: &mut FaultHandle<'_, '_>) -> Option<Action> {
        if !fault.is_open(call.thread.pid()) || !self.concerns(call) {
            return None;
        }
        let target = call.targets().iter().find(|it| it.is_within(&self.mount))?;
        let (name, object) = (call.number.name(), target.path.display());
        if call.operation() == Some(Operation::InspectFileSystem) {
            target.metadata()?;
            return fault
                .answers(call.thread.pid(), name, object)
                .then_some(Action::Watch);
        }
        let errno = self.refusal(call)?;
        fault
            .strikes(call.thread, name, object)
            .then_some(Action::Fail(errno))
    }

    fn on_return(&mut self, exit: &mut Exit, _: &mut FaultHandle<'_, '_>) {
        add_mount_flag(exit, libc::ST_RDONLY);
    }
}

/// Adds a flag to the answer of a `statfs` that has succeeded.
pub fn add_mount_flag(exit: &Exit, flag: u64) {
    let flags_at =
        |it: sys::StatFileSystem| *it.buffer + offset_of!(libc::statfs64, f_flags) as u64;
    if let Some(flags_at) = sys::StatFileSystem::of(exit.call()).map(flags_at)
        && let (Ok(_), Ok([flags])) = (exit.result(), exit.read_words(flags_at))
    {
        // The kernel has just written there, so this fails only if the thread has died.
        let _ = exit.write(flags_at, &(flags | flag).to_ne_bytes());
    }
}

fn refuses_open(target: &Location, flags: i32) -> bool {
    let has = |wanted| flags & wanted == wanted;
    match &target.state {
        _ if has(libc::O_PATH) => false,
        State::Unreachable => false,
        State::Absent => has(O_CREAT),
        State::Present(folder) if has(libc::O_TMPFILE) => folder.is_dir(),
        State::Present(file) if !file.is_file() => false,
        State::Present(_) if has(O_CREAT | O_EXCL) || has(libc::O_DIRECTORY) => false,
        State::Present(_) => {
            has(O_TRUNC) || (flags & libc::O_ACCMODE != libc::O_RDONLY && may_write(&target.stored))
        }
    }
}

/// Where permissions forbid a write, the kernel says so before it looks at the mount.
fn may_write(path: &Path) -> bool {
    access(path, AccessFlags::W_OK).is_ok()
}
