//! Refuses to lock memory past the limit, as the kernel does for an ordinary user.

use std::collections::HashSet;

use libc::{EAGAIN, ENOMEM, EPERM};
use shakedown_tracer::procfs::{self, Fields};
use shakedown_tracer::{Pid, Sysno, Trap, sys};

use super::limit::Meter;
use crate::calls::Call;
use crate::fault_handle::FaultHandle;
use crate::inject::{Action, PAGE, pages};

#[derive(Default)]
pub struct LockedMemory {
    /// The processes whose new mappings are all locked.
    locking: HashSet<Pid>,
}

impl LockedMemory {
    /// Returns how much a call would leave locked, and the errno if that is too much.
    fn wanted(&self, call: &Call<'_>) -> Option<(u64, i32)> {
        let (tid, is_locking) = (call.thread.tid(), self.locking.contains(&call.thread.pid()));
        let status = |field| Fields::read(tid, "status").ok()?.bytes(field);
        let more = |bytes: u64, errno| Some((status("VmLck")?.saturating_add(bytes), errno));
        if let Some(lock) = sys::Lock::of(call) {
            let end = pages(lock.address.saturating_add(*lock.length));
            let start = *lock.address / PAGE * PAGE;
            more(end - start - locked_within(tid, start, end), ENOMEM)
        } else if let Some(lock) = sys::LockAll::of(call) {
            match *lock.flags & libc::MCL_CURRENT {
                0 => Some((0, ENOMEM)),
                _ => Some((status("VmSize")?, ENOMEM)),
            }
        } else if let Some(map) = sys::Map::of(call) {
            let is_locked = is_locking || *map.flags & libc::MAP_LOCKED != 0;
            is_locked.then(|| more(pages(*map.length), EAGAIN))?
        } else if let Some(remap) = sys::Remap::of(call) {
            let growth = pages(*remap.length).checked_sub(pages(*remap.old_length))?;
            let is_locked = status("VmLck")? > 0
                && locked_within(tid, *remap.address, remap.address.saturating_add(PAGE)) > 0;
            (is_locked && growth > 0).then(|| more(growth, EAGAIN))?
        } else {
            let end = *sys::Break::of(call).filter(|_| is_locking)?.end;
            let mappings = procfs::mappings(tid).ok()?;
            let heap = mappings
                .iter()
                .rfind(|it| it.name.as_os_str() == "[heap]")?;
            more(pages(end).checked_sub(heap.addresses.end)?, ENOMEM)
        }
    }
}

impl Meter for LockedMemory {
    fn traps(&self) -> Vec<Trap> {
        use Sysno::{brk, mlock, mlock2, mlockall, mmap, mremap, munlockall};
        let calls = [mlock, mlock2, mlockall, munlockall, mmap, mremap, brk];
        calls.map(Trap::always).into()
    }

    fn on_call(
        &mut self,
        call: &Call<'_>,
        limit: u64,
        fault: &mut FaultHandle<'_, '_>,
    ) -> Option<Action> {
        if let Some((bytes, errno)) = self.wanted(call)
            && (bytes > limit || limit == 0)
            && fault.hits(
                call.thread,
                call.number.name(),
                format_args!("{bytes} bytes"),
            )
        {
            return Some(match sys::Break::of(call) {
                // `brk` fails by returning the old end, as it does when asked for none.
                Some(brk) => brk.end.set(0).into(),
                None => Action::Fail(if limit == 0 { EPERM } else { errno }),
            });
        }
        let all = sys::LockAll::of(call);
        if all.is_some_and(|it| *it.flags & libc::MCL_FUTURE != 0) {
            self.locking.insert(call.thread.pid());
        } else if all.is_some() || call.number == Sysno::munlockall {
            self.locking.remove(&call.thread.pid());
        }
        None
    }

    fn forget(&mut self, pid: Pid) {
        self.locking.remove(&pid);
    }
}

fn locked_within(tid: Pid, start: u64, end: u64) -> u64 {
    let mappings = procfs::detailed_mappings(tid).unwrap_or_default();
    let locked = mappings.iter().filter(|it| it.has_flag("lo"));
    let ranges = locked.map(|it| &it.mapping.addresses);
    let overlaps = ranges.map(|it| it.end.min(end).saturating_sub(it.start.max(start)));
    overlaps.sum()
}
