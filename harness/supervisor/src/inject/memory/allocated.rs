//! Allocations past a limit fail, as under `ulimit -d`.
//!
//! Models `RLIMIT_DATA`: `mmap`, `mremap`, `mprotect` and `brk` are refused when they would take
//! a process's private writable memory past the limit. The kernel does the counting and the
//! supervisor the refusing, since a real limit could follow no schedule, and could not be
//! lifted for a launcher that the program starts.
//!
//! Does not model a limit on static data, which is mapped before the program runs.
//! A failing `malloc` tries several of these calls, and each is a hit.

use std::collections::HashMap;
use std::fs;
use std::ops::Range;

use shakedown_tracer::procfs::{self, Fields, Mapping};
use shakedown_tracer::{Exit, Pid, Sysno, Trap};

use super::stacks;
use crate::calls::Call;
use crate::fault::Fault;
use crate::inject::{Action, Edit, Injector};

const PAGE: u64 = 4096;

pub struct Allocated {
    limit: u64,
    /// By thread: its process, and what its call in progress may add.
    growing: HashMap<Pid, (Pid, u64)>,
    /// By thread: the stack that it has just mapped, and is about to make writable.
    new_stacks: HashMap<Pid, Range<u64>>,
    /// By process: the end of its heap.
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
        let [address, length, ..] = call.args;
        let writable = call.int(2) & libc::PROT_WRITE != 0;
        let uncounted = libc::MAP_SHARED | libc::MAP_GROWSDOWN;
        match call.number {
            Sysno::mmap if writable && call.int(3) & uncounted == 0 => Some(pages(length)),
            Sysno::mprotect if writable => {
                let stack = self.new_stacks.remove(&call.thread.tid());
                stack
                    .is_none_or(|stack| !stack.contains(&address))
                    .then_some(pages(length))
            }
            Sysno::mremap => pages(call.args[2]).checked_sub(pages(length)),
            Sysno::brk => {
                let known = self.breaks.get(&call.thread.pid()).copied();
                let end = known.or_else(|| heap_end(call.thread.tid()).filter(|_| address != 0));
                Some(end.map_or(0, |end| pages(address).saturating_sub(pages(end))))
            }
            _ => None,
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
        vec![
            stacks::TRAP,
            Trap::when_any_bit(Sysno::mmap, 2, libc::PROT_WRITE),
            Trap::when_any_bit(Sysno::mprotect, 2, libc::PROT_WRITE),
            Trap::always(Sysno::mremap),
            Trap::always(Sysno::brk),
        ]
    }

    fn on_call(&mut self, call: &Call<'_>, fault: &mut Fault<'_, '_>) -> Option<Action> {
        if stacks::is_mapped_by(call) {
            return Some(stacks::mark(call));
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
                && fault.strikes(
                    call.thread,
                    call.number.name(),
                    format_args!("{asked} bytes"),
                )
            {
                return Some(match call.number {
                    // It fails by returning the old end, as it does when asked for none.
                    Sysno::brk => Edit::Value { arg: 0, value: 0 }.into(),
                    _ => Action::Fail(libc::ENOMEM),
                });
            }
        }
        self.growing.insert(tid, (pid, asked));
        Some(Action::Watch)
    }

    fn on_return(&mut self, exit: &mut Exit, fault: &mut Fault<'_, '_>) {
        let grew = self.growing.remove(&exit.tid()).is_some();
        let Ok(address) = exit.result() else {
            return;
        };
        if stacks::is_mapped_by(exit.call()) {
            self.new_stacks
                .insert(exit.tid(), address..address + exit.call().args[1]);
        } else if exit.call().number == Sysno::brk {
            self.breaks.insert(exit.pid(), address);
        }
        if grew {
            let peak = &mut fault.scene.evidence.peak_memory.allocated;
            *peak = in_use(exit.tid()).unwrap_or(0).max(*peak);
        }
    }

    fn forget(&mut self, pid: Pid) {
        self.growing.retain(|_, &mut (process, _)| process != pid);
        self.new_stacks.remove(&pid);
        self.breaks.remove(&pid);
    }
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
    let start = call.args[0];
    let bytes_in = |length: u64, wanted: fn(&Mapping) -> bool| -> u64 {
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
    match call.number {
        Sysno::mmap if call.int(3) & libc::MAP_FIXED != 0 => {
            asked - bytes_in(asked, |it| it.writable)
        }
        Sysno::mprotect => bytes_in(asked, |it| !it.writable),
        Sysno::mremap if bytes_in(PAGE, |it| it.writable) == 0 => 0,
        _ => asked,
    }
}

/// By default the kernel refuses any one allocation that is larger than the machine.
fn is_refused_anyway(call: &Call<'_>, asked: u64) -> bool {
    // SAFETY: zeros are a valid `sysinfo`, which the call fills in.
    let machine = unsafe {
        let mut machine: libc::sysinfo = std::mem::zeroed();
        libc::sysinfo(&raw mut machine);
        machine
    };
    let reserves = match call.number {
        Sysno::mmap => call.int(3) & libc::MAP_NORESERVE == 0,
        other => other == Sysno::brk,
    };
    reserves
        && asked > (machine.totalram + machine.totalswap) * u64::from(machine.mem_unit)
        && fs::read("/proc/sys/vm/overcommit_memory").is_ok_and(|mode| mode == b"0\n")
}

fn pages(bytes: u64) -> u64 {
    bytes.checked_next_multiple_of(PAGE).unwrap_or(u64::MAX)
}
