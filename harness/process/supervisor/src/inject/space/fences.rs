//! Stores to holes in mapped files, which make no system call.
//!
//! A shared mapping with holes is made without write access. The first store to a page then stops
//! the thread, which is given the page if there is room and `SIGBUS` if there is none. A call that
//! fills a buffer there is given its pages first.
//!
//! A run of stores is given a little more than it has asked for, or it would stop at every page.
//! So one that ends in mid-file is charged up to 256 KiB too much. A page that has been given cannot
//! be taken back, so it is a gap if that becomes a hole again.

use std::collections::HashMap;
use std::ops::Range;

use libc::{MAP_ANONYMOUS, MAP_FIXED, MAP_SHARED, PROT_READ, PROT_WRITE};
use shakedown_tracer::{Exit, Pid, Protection, Stopped, Sysno, Trap, procfs, sys};

use super::disk::Disk;
use super::mappings::Region;
use super::store::{descriptor_state, read_vectors};
use crate::calls::Call;
use crate::fault_handle::FaultHandle;
use crate::inject::{Action, Mend, PAGE, pages};

/// A run of stores is given one part in this many of its length in advance.
const ADVANCE: u64 = 64;
const MOST_IN_ADVANCE: u64 = 256 << 10;

#[derive(Default)]
pub struct Fences {
    /// For each thread, the region that its call in progress maps, and whether it is fenced.
    pending: HashMap<Pid, (Region, bool)>,
    /// For each thread, the page that it was last given. To need it again means that this failed.
    given: HashMap<Pid, u64>,
}

impl Fences {
    pub fn traps() -> Vec<Trap> {
        use Sysno::*;
        let mut traps = sys::Map::traps(|it| it.flags.when_any_bit(MAP_SHARED | MAP_FIXED));
        traps.extend([munmap, mremap, mprotect, exit_group].map(Trap::always));
        traps.extend([read, pread64, readv, preadv, preadv2].map(Trap::always));
        traps.extend([recvfrom, recvmsg, sendto, sendmsg, process_vm_readv].map(Trap::always));
        traps
    }

    pub fn on_call(
        &mut self,
        call: &Call<'_>,
        disk: &mut Disk,
        fault: &mut FaultHandle<'_, '_>,
    ) -> Option<Action> {
        let (pid, tid) = (call.thread.pid(), call.thread.tid());
        self.pending.remove(&tid);
        if let Some(map) = sys::Map::of(call) {
            return self.on_map(call, map, disk, fault);
        }
        if !fault.is_real() {
            rehearse(call, disk, fault);
        }
        let space = disk.mappings.get(pid)?;
        if let Some(unmap) = sys::Unmap::of(call) {
            space.remove(span(*unmap.address, *unmap.length));
            None
        } else if let Some(protect) = sys::Protect::of(call) {
            self.given.clear();
            on_protect(pid, protect, disk, fault)
        } else if let Some(remap) = sys::Remap::of(call) {
            self.on_remap(call, remap, disk, fault)
        } else if space.fenced.is_empty() {
            None
        } else {
            let mut buffers = buffers(call, disk.tmpfs.is_some())?.into_iter();
            let wanted = buffers.find_map(|[address, length]| {
                let buffer = address / PAGE * PAGE..pages(address.saturating_add(length));
                disk.mappings.of(pid).fenced.within(buffer).next()
            })?;
            // With no room the kernel meets the fence, and gives `EFAULT` as it really would.
            give(call.thread, wanted, call.number.name(), disk, fault).map(Action::Protect)
        }
    }

    fn on_map(
        &mut self,
        call: &Call<'_>,
        map: sys::Map,
        disk: &mut Disk,
        fault: &mut FaultHandle<'_, '_>,
    ) -> Option<Action> {
        let pid = call.thread.pid();
        if let Some(space) = disk
            .mappings
            .get(pid)
            .filter(|_| *map.flags & MAP_FIXED != 0)
        {
            space.remove(span(*map.address, *map.length));
        }
        let is_shared = *map.flags & (MAP_SHARED | MAP_ANONYMOUS) == MAP_SHARED;
        let target = is_shared.then(|| call.descriptor(*map.fd))??;
        let file = disk.file(&target)?;
        let region = Region {
            addresses: 0..pages(*map.length),
            file: disk.ledger.meet(file),
            path: target.path.as_path().into(),
            offset: *map.offset,
            access: *map.protection,
        };
        let offsets = region.offsets(&region.addresses);
        // The kernel must still refuse to map a descriptor for more than it was opened for.
        let is_allowed = !region.is_writable()
            || descriptor_state(call, *map.fd)
                .is_some_and(|(_, flags)| flags & libc::O_ACCMODE == libc::O_RDWR);
        let holes = disk.ledger.holes(region.file, offsets);
        let has_holes = disk.takes_room(region.access) && is_allowed && holes > 0;
        let is_fenced = has_holes && fault.is_real();
        self.given.clear();
        self.pending.insert(call.thread.tid(), (region, is_fenced));
        Some(match is_fenced {
            true => map.protection.set(fence(*map.protection, disk)).into(),
            false => Action::Watch,
        })
    }

    /// The kernel moves only a mapping that has one protection, and gives that to its new pages.
    fn on_remap(
        &mut self,
        call: &Call<'_>,
        remap: sys::Remap,
        disk: &mut Disk,
        fault: &FaultHandle<'_, '_>,
    ) -> Option<Action> {
        let addresses = span(*remap.address, (*remap.old_length).max(PAGE));
        let parts = disk.mappings.get(call.thread.pid())?.within(&addresses);
        let old = parts.into_iter().next()?;
        let is_fenced = disk.takes_room(old.access) && fault.is_real();
        let space = disk.mappings.of(call.thread.pid());
        self.given.clear();
        if is_fenced && space.fenced.add(addresses.clone()) > 0 {
            let access = fence(old.access, disk);
            return Some(Action::Protect(Protection { addresses, access }));
        }
        let addresses = 0..pages(*remap.length);
        let region = Region { addresses, ..old };
        self.pending.insert(call.thread.tid(), (region, is_fenced));
        Some(Action::Watch)
    }

    pub fn on_return(&mut self, exit: &Exit, disk: &mut Disk) {
        if let Some((mut region, is_fenced)) = self.pending.remove(&exit.tid())
            && let Ok(address) = exit.result()
        {
            let space = disk.mappings.of(exit.pid());
            if let Some(remap) = sys::Remap::of(exit.call()) {
                space.remove(span(*remap.address, *remap.old_length));
            }
            region.addresses = span(address, region.addresses.end);
            space.add(region, is_fenced);
        }
    }

    pub fn on_bad_access(
        &mut self,
        thread: &Stopped,
        address: u64,
        disk: &mut Disk,
        fault: &mut FaultHandle<'_, '_>,
    ) -> Option<Mend> {
        let (page, space) = (address / PAGE * PAGE, disk.mappings.get(thread.pid())?);
        // A store to a mapping that is only for reading is the program's own mistake.
        let is_fenced = space.fenced.within(page..page + PAGE).next().is_some();
        let region = space.at(page).filter(|it| is_fenced || it.is_writable())?;
        if !fault.is_real() || thread.registers().instruction().0 == address {
            return None;
        } else if self.given.insert(thread.tid(), page) == Some(page) {
            let what = "cannot follow so many scattered stores to a mapped file: raise \
                        vm.max_map_count";
            fault.run.gap(what.into(), false);
            return None;
        }
        let run = page - space.fenced.end_before(page).max(region.addresses.start);
        let length = (run / ADVANCE / PAGE * PAGE).clamp(PAGE, MOST_IN_ADVANCE);
        let given = give(thread, page..page + length, "SIGBUS", disk, fault);
        Some(given.map_or_else(
            || {
                self.given.remove(&thread.tid());
                Mend::Bus
            },
            Mend::Protect,
        ))
    }
}

/// A rehearsal fences nothing. It charges as many pages as a process has touched, when that is
/// about to give some of them up.
fn rehearse(call: &Call<'_>, disk: &mut Disk, fault: &mut FaultHandle<'_, '_>) -> Option<()> {
    let released = match sys::Unmap::of(call) {
        Some(unmap) => span(*unmap.address, *unmap.length),
        None => (call.number == Sysno::exit_group).then_some(0..u64::MAX)?,
    };
    let pid = call.thread.pid();
    disk.mappings.get(pid)?.within(&released).first()?;
    for details in procfs::detailed_mappings(call.thread.tid()).ok()? {
        let start = details.mapping.addresses.start;
        if let Some(region) = disk.mappings.of(pid).at(start).cloned()
            && disk.takes_room(region.access)
        {
            let touched = region.offsets(&span(start, details.resident));
            disk.charge(call, (region.file, &region.path), touched, |_| 0, fault);
        }
    }
    Some(())
}

/// Write access is granted page by page, whenever the program asks for it.
fn on_protect(
    pid: Pid,
    protect: sys::Protect,
    disk: &mut Disk,
    fault: &mut FaultHandle<'_, '_>,
) -> Option<Action> {
    let (addresses, access) = (span(*protect.address, *protect.length), *protect.protection);
    let parts = disk.mappings.of(pid).within(&addresses);
    let length = |it: &Range<u64>| it.end - it.start;
    let covered: u64 = parts.iter().map(|it| length(&it.addresses)).sum();
    let is_watched = disk.takes_room(access) && fault.is_real();
    let has_holes = |it: &Region| disk.ledger.holes(it.file, it.offsets(&it.addresses)) > 0;
    let mut is_fenced = is_watched && parts.iter().any(has_holes);
    if is_fenced && covered < length(&addresses) {
        let what = "cannot follow stores to a mapped file after one `mprotect` of it and of other \
                    memory";
        fault.run.gap(what.into(), false);
        is_fenced = false;
    }
    for part in parts {
        let space = disk.mappings.of(pid);
        space.add(Region { access, ..part }, is_fenced);
    }
    is_fenced.then(|| protect.protection.set(fence(access, disk)).into())
}

/// Pays for as many of the wanted pages as there is room for, and returns how to open those and
/// any after them that cost nothing. With `None` the fault has refused the first.
fn give(
    thread: &Stopped,
    wanted: Range<u64>,
    call: &str,
    disk: &mut Disk,
    fault: &mut FaultHandle<'_, '_>,
) -> Option<Protection> {
    let space = disk.mappings.of(thread.pid());
    let region = space.at(wanted.start)?.clone();
    // Another thread may just have been given the page.
    let fenced = space
        .fenced
        .within(wanted.start..region.addresses.end)
        .next();
    let fenced = fenced.filter(|it| it.start == wanted.start);
    let last = fenced.map_or(wanted.start + PAGE, |it| it.end);
    let is_open = fault.is_open(thread.pid());
    let mut end = wanted.start;
    while end < last {
        let page = region.offsets(&(end..end + PAGE));
        if disk.ledger.holes(region.file, page.clone()) > 0 {
            if end >= wanted.end {
                break;
            } else if !is_open {
                disk.ledger.note(region.file, page);
            } else if disk.ledger.free() >= PAGE || disk.free(fault) >= PAGE {
                disk.ledger.store(region.file, page);
            } else if end > wanted.start {
                break;
            } else if fault.strikes(thread, call, region.path.display()) {
                return None;
            } else {
                disk.ledger.store(region.file, page);
            }
        }
        end += PAGE;
    }
    let (addresses, access) = (wanted.start..end, region.access);
    let space = disk.mappings.of(thread.pid());
    space.fenced.remove(addresses.clone());
    Some(Protection { addresses, access })
}

/// The addresses and lengths that a call stores to, and if `or_reads`, those that it reads.
fn buffers(call: &Call<'_>, or_reads: bool) -> Option<Vec<[u64; 2]>> {
    use Sysno::{pwrite64, pwritev, pwritev2, sendmsg, sendto, write, writev};
    let reads = [write, pwrite64, writev, pwritev, pwritev2, sendto, sendmsg];
    if !or_reads && reads.contains(&call.number) {
        None
    } else if let Some(buffer) = sys::Buffer::of(call) {
        Some(vec![[buffer.address.0, *buffer.length]])
    } else if let Some(list) = sys::Buffers::of(call) {
        read_vectors(call.thread, list.vectors.0, *list.count)
    } else {
        let header = *sys::Message::of(call)?.header;
        let [_name, _name_length, vectors, count] = call.thread.read_words(header).ok()?;
        read_vectors(call.thread, vectors, count)
    }
}

/// The protection of a fenced page.
fn fence(access: i32, disk: &Disk) -> i32 {
    match disk.tmpfs {
        Some(_) => libc::PROT_NONE,
        None => access & !PROT_WRITE | PROT_READ,
    }
}

fn span(address: u64, length: u64) -> Range<u64> {
    address..address.saturating_add(pages(length))
}
