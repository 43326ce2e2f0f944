//! Allocations past a limit fail, as under `ulimit -d`.
//!
//! Models `RLIMIT_DATA`: `mmap`, `mremap`, `mprotect` and `brk` are refused when they would take
//! a process's private writable memory past the limit. The kernel does the counting and the
//! supervisor the refusing, since a real limit could follow no schedule, and could not be
//! lifted for a launcher that the program starts.
//!
//! The limit is for the program's data. So it spares shells and wrappers, the dynamic loader with
//! the initialisers that it runs, and a sanitizer's shadow memory.
//!
//! Does not model a limit on static data, which is mapped before the program runs.
//! A failing `malloc` tries several of these calls, and each is a hit.

use std::collections::HashMap;
use std::fs;
use std::ops::Range;

use nix::sys::sysinfo::sysinfo;
use shakedown_evidence::Role;
use shakedown_tracer::procfs::{self, Fields, Mapping};
use shakedown_tracer::{Exit, Pid, Sysno, Trap, sys};

use super::stacks;
use crate::calls::Call;
use crate::fault_handle::FaultHandle;
use crate::inject::{Action, Injector, PAGE, Start, pages};

/// With these, a sanitizer's `malloc` returns null as the C library's does, and does not abort.
const SANITIZER_OPTIONS: [&str; 3] = ["ASAN_OPTIONS", "MSAN_OPTIONS", "TSAN_OPTIONS"];
const MAY_RETURN_NULL: &str = "allocator_may_return_null=1";

pub struct Allocated {
    limit: u64,
    /// For each thread, its process and what its call in progress may add.
    growing: HashMap<Pid, (Pid, u64)>,
    /// For each thread, the stack that it has just mapped, and is about to make writable.
    new_stacks: HashMap<Pid, Range<u64>>,
    /// For each process, the end of its heap.
    breaks: HashMap<Pid, u64>,
}

impl Allocated {
    pub fn new(limit: u64) -> Self {
        Self {
            limit,
            growing: HashMap::new(),
            new_stacks: HashMap::new(),
            breaks: HashMap::new(),
        }
    }

    /// The most that a call can add.
    fn asked(&mut self, call: &Call<'_>) -> Option<u64> {
        let writable = |protection: i32| protection & libc::PROT_WRITE != 0;
        if let Some(map) = sys::Map::of(call) {
            let is_counted = *map.flags & (libc::MAP_SHARED | libc::MAP_GROWSDOWN) == 0;
            (writable(*map.protection) && is_counted).then_some(pages(*map.length))
        } else if let Some(protect) = sys::Protect::of(call).filter(|it| writable(*it.protection)) {
            let stack = self.new_stacks.remove(&call.thread.tid());
            let is_stack = stack.is_some_and(|stack| stack.contains(&*protect.address));
            (!is_stack).then_some(pages(*protect.length))
        } else if let Some(remap) = sys::Remap::of(call) {
            pages(*remap.length).checked_sub(pages(*remap.old_length))
        } else {
            let wanted = *sys::Break::of(call)?.end;
            let known = self.breaks.get(&call.thread.pid()).copied();
            let end = known.or_else(|| heap_end(call.thread.tid()).filter(|_| wanted != 0));
            Some(end.map_or(0, |end| pages(wanted).saturating_sub(pages(end))))
        }
    }

    /// What other threads have been allowed, and the kernel has not yet counted.
    fn promised(&self, pid: Pid) -> u64 {
        let is_running = |tid| {
            let status = Fields::read(tid, "status").unwrap_or_default();
            status.all("State").any(|state| !state.starts_with('t'))
        };
        let growing = self.growing.iter();
        let growing = growing.filter(|&(&tid, &(process, _))| process == pid && is_running(tid));
        growing.fold(0, |sum, (_, &(_, bytes))| bytes.saturating_add(sum))
    }
}

impl Injector for Allocated {
    fn traps(&self) -> Vec<Trap> {
        [
            stacks::traps(),
            sys::Map::traps(|it| it.protection.when_any_bit(libc::PROT_WRITE)),
            sys::Protect::traps(|it| it.protection.when_any_bit(libc::PROT_WRITE)),
            vec![Trap::always(Sysno::mremap), Trap::always(Sysno::brk)],
        ]
        .concat()
    }

    fn on_start(&mut self, start: &mut Start<'_>, fault: &mut FaultHandle<'_, '_>) {
        for name in SANITIZER_OPTIONS
            .iter()
            .filter(|_| start.begins_rank && fault.is_real())
        {
            // A later option wins, so the user's own stay in force.
            let own = start.startup.variable(name).unwrap_or_default();
            let options = format!("{MAY_RETURN_NULL}:{}", own.to_string_lossy());
            start.startup.set_variable(name, options);
        }
    }

    fn on_call(&mut self, call: &Call<'_>, fault: &mut FaultHandle<'_, '_>) -> Option<Action> {
        if let Some(stack) = stacks::mapped_by(call).or_else(|| shadow_mapped_by(call)) {
            return Some(stacks::mark(stack));
        }
        let (pid, tid, asked) = (call.thread.pid(), call.thread.tid(), self.asked(call)?);
        if asked > 0 && self.limit < u64::MAX && fault.is_open(pid) {
            let room = self
                .limit
                .saturating_sub(in_use(tid)?)
                .saturating_sub(self.promised(pid));
            if asked > room
                && growth(call, asked) > room
                && !is_refused_anyway(call, asked)
                && !is_spared(call, fault)
                && fault.strikes(
                    call.thread,
                    call.number.name(),
                    format_args!("{asked} bytes"),
                )
            {
                return Some(match sys::Break::of(call) {
                    // `brk` fails by returning the old end, as it does when asked for none.
                    Some(brk) => brk.end.set(0).into(),
                    None => Action::Fail(libc::ENOMEM),
                });
            }
        }
        self.growing.insert(tid, (pid, asked));
        Some(Action::Watch)
    }

    fn on_return(&mut self, exit: &mut Exit, fault: &mut FaultHandle<'_, '_>) {
        let grew = self.growing.remove(&exit.tid()).is_some();
        let Ok(address) = exit.result() else {
            return;
        };
        if let Some(stack) = stacks::mapped_by(exit.call()) {
            self.new_stacks
                .insert(exit.tid(), address..address + *stack.length);
        } else if exit.call().number == Sysno::brk {
            self.breaks.insert(exit.pid(), address);
        }
        if grew {
            let (evidence, used) = (&mut fault.run.evidence, in_use(exit.tid()).unwrap_or(0));
            if used > evidence.peak_memory.allocated {
                evidence.peak_memory.allocated = used;
                let member = fault.run.tree.get(exit.pid());
                if member.is_some_and(|it| it.is_in_loader(exit)) {
                    evidence.peaks_in_loader.push(used);
                }
            }
        }
    }

    fn forget(&mut self, pid: Pid) {
        self.growing.retain(|_, &mut (process, _)| process != pid);
        self.new_stacks.remove(&pid);
        self.breaks.remove(&pid);
    }
}

fn is_spared(call: &Call<'_>, fault: &mut FaultHandle<'_, '_>) -> bool {
    let run = &mut *fault.run;
    let member = run.tree.get(call.thread.pid());
    let is_loader = |object: &str| object.starts_with("ld-") && object.contains(".so");
    member.is_some_and(|it| it.record.shell || it.role() == Role::Wrapper)
        || run.symbols.is_called_from(call.thread, is_loader)
}

/// Decodes a call that maps a sanitizer's shadow: terabytes at fixed places, most never touched.
/// Marked as a stack, it is left out of the count.
fn shadow_mapped_by(call: &Call<'_>) -> Option<sys::Map> {
    const SHADOW: i32 = libc::MAP_FIXED | libc::MAP_NORESERVE | libc::MAP_ANONYMOUS;
    const LEAST: u64 = 128 << 20;
    sys::Map::of(call).filter(|map| {
        *map.flags & (SHADOW | libc::MAP_SHARED) == SHADOW
            && *map.protection & libc::PROT_WRITE != 0
            && *map.length >= LEAST
    })
}

fn in_use(tid: Pid) -> Option<u64> {
    Fields::read(tid, "status").ok()?.bytes("VmData")
}

fn heap_end(tid: Pid) -> Option<u64> {
    let mappings = procfs::mappings(tid).ok()?;
    let heap = mappings
        .iter()
        .rfind(|mapping| mapping.name.as_os_str() == "[heap]")?;
    Some(heap.addresses.end)
}

/// What a call really adds, given what is mapped where it acts.
fn growth(call: &Call<'_>, asked: u64) -> u64 {
    let bytes_in = |start: u64, length: u64, wanted: fn(&Mapping) -> bool| -> u64 {
        let end = start.saturating_add(length);
        let mappings = procfs::mappings(call.thread.tid()).unwrap_or_default();
        let private = mappings.into_iter().filter(|it| !it.shared && wanted(it));
        private
            .map(|it| {
                it.addresses
                    .end
                    .min(end)
                    .saturating_sub(it.addresses.start.max(start))
            })
            .sum()
    };
    let is_read_only = |remap: sys::Remap| bytes_in(*remap.address, PAGE, |it| it.writable) == 0;
    if let Some(map) = sys::Map::of(call).filter(|map| *map.flags & libc::MAP_FIXED != 0) {
        asked - bytes_in(*map.address, asked, |it| it.writable)
    } else if let Some(protect) = sys::Protect::of(call) {
        bytes_in(*protect.address, asked, |it| !it.writable)
    } else if sys::Remap::of(call).is_some_and(is_read_only) {
        0
    } else {
        asked
    }
}

/// By default the kernel refuses any one allocation that is larger than the machine.
fn is_refused_anyway(call: &Call<'_>, asked: u64) -> bool {
    let reserves = match sys::Map::of(call) {
        Some(map) => *map.flags & libc::MAP_NORESERVE == 0,
        None => call.number == Sysno::brk,
    };
    reserves
        && sysinfo().is_ok_and(|machine| asked > machine.ram_total() + machine.swap_total())
        && fs::read("/proc/sys/vm/overcommit_memory").is_ok_and(|mode| mode == b"0\n")
}
