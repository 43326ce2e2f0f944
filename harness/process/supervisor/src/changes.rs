//! Notes what a run does to files, and which of it a fault refused.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use libc::{O_CREAT, O_RDWR, O_TRUNC, O_WRONLY};
use shakedown_evidence::Change;
use shakedown_tracer::{Sysno, Trap, sys};

use crate::Job;
use crate::calls::{Call, Location, Operation, State, opens_with, traps_for};
use crate::run_state::RunState;

const WRITING: i32 = O_WRONLY | O_RDWR | O_CREAT | O_TRUNC;

/// In bytes. Files that were refused or destroyed have as much room again.
const ROOM: usize = 1 << 20;

/// What the faults made of a call.
#[derive(Clone, Copy, PartialEq)]
pub enum Fate {
    Allowed,
    /// The call fails, or does less than it was asked to.
    Refused,
}

#[derive(Default)]
pub struct Changes {
    used: usize,
}

impl Changes {
    /// Writes are not among these, since only a fault that refuses some needs to see them.
    pub fn traps() -> Vec<Trap> {
        use Operation::{Create, Link, Remove, Rename, Truncate};
        let mut traps = traps_for(|it| matches!(it, Create | Link | Remove | Rename | Truncate));
        traps.extend(opens_with(WRITING));
        traps
    }

    /// `is_late` says that a fault has struck before this call.
    pub fn on_call(&mut self, call: &Call<'_>, fate: Fate, is_late: bool, run: &mut RunState<'_>) {
        use Operation::{Create, Link, Open, Remove, Rename, Sync, Truncate, Write};
        let refused = fate == Fate::Refused;
        let counts_writes = !run.job.surveyed.is_empty();
        let (operation, file) = match call.operation() {
            Some(Open) if call.open_flags() & WRITING != 0 => (Open, call.target()),
            Some(it @ (Create | Link | Remove | Rename | Truncate)) => (it, call.targets().last()),
            Some(it @ (Write | Sync)) if refused || counts_writes => (it, call.target()),
            // A network file system reports a lost write only now.
            None if refused && call.number == Sysno::close => {
                let file = call.fd().and_then(|fd| call.descriptor(fd));
                let change = file.and_then(|file| run.evidence.changes.get_mut(&key(&file.path)));
                return change.map_or((), |change| (change.refused, change.cut) = (true, true));
            }
            _ => return,
        };
        let Some(file) = file.filter(|file| is_a_change(operation, call, file, run.job)) else {
            return;
        };
        let Some(member) = run.tree.get(call.thread.pid()) else {
            return;
        };
        let changes = &mut run.evidence.changes;
        let name = key(&file.path);
        let mut change = changes.get(&name).cloned().unwrap_or_else(|| Change {
            is_late: is_late && file.metadata().is_none(),
            ..Change::default()
        });
        let holds_data = file.is_file() && file.metadata().is_some_and(|it| it.len() > 0);
        let was_whole = holds_data && !change.cut && !change.is_late;
        change.refused |= refused;
        match operation {
            Write | Sync | Truncate if refused => change.cut = true,
            Write => change.writes += 1,
            _ if refused => {}
            Open if call.open_flags() & O_TRUNC == 0 => change.destroyed &= !was_whole,
            Truncate if sys::Truncate::of(call).is_some_and(|it| *it.length > 0) => {}
            Open | Remove | Truncate => {
                (change.destroyed, change.cut) = (change.destroyed || was_whole, false);
            }
            Rename => {
                let source = call.target().map(|source| key(&source.path));
                let source = source.and_then(|source| changes.remove(&source));
                change.writer = source.as_ref().map_or(member.record.id, |it| it.writer);
                change.cut = source.is_some_and(|source| source.cut);
                change.destroyed = change.cut && (change.destroyed || was_whole);
            }
            _ => {}
        }
        if matches!(operation, Open | Link) {
            change.writer = member.record.id;
        }
        self.keep(name, change, changes);
    }

    fn keep(&mut self, name: String, change: Change, changes: &mut BTreeMap<String, Change>) {
        let room = if change.refused || change.destroyed {
            2 * ROOM
        } else {
            ROOM
        };
        if let Some(known) = changes.get_mut(&name) {
            *known = change;
        } else if self.used < room {
            self.used += name.len() + size_of::<(String, Change)>();
            changes.insert(name, change);
        }
    }
}

fn key(path: &Path) -> String {
    path.to_string_lossy().into_owned()
}

/// Whether the call would change an ordinary file or a folder, as opposed to failing by itself.
fn is_a_change(operation: Operation, call: &Call<'_>, file: &Location, job: &Job) -> bool {
    let is_special = ["/dev", "/proc", "/sys"]
        .iter()
        .any(|folder| file.is_within(folder.as_ref()))
        || file.path.to_string_lossy().starts_with("/memfd:");
    let would_succeed = match (operation, &file.state) {
        (_, State::Unreachable) => false,
        (Operation::Open, State::Absent) => call.open_flags() & O_CREAT != 0,
        (Operation::Create | Operation::Link, state) => matches!(state, State::Absent),
        (Operation::Rename, _) | (Operation::Remove, State::Present(_)) => true,
        _ => file.is_file(),
    };
    // A project or a run's folders may lie in `/dev/shm`.
    let folders = [Some(&job.dir), job.overlay.as_ref().map(|it| &it.own)];
    let is_in_memory = |folder: &&PathBuf| folder.starts_with("/dev/shm") && file.is_within(folder);
    let is_own = folders.iter().flatten().any(is_in_memory);
    would_succeed && file.path.is_absolute() && (is_own || !is_special)
}
