//! Keeps thread stacks out of the count, so that a verdict is the same on 2 cores and on 64.
//!
//! libc maps them with `MAP_STACK`, which the kernel does not account for. With `MAP_GROWSDOWN`
//! added it counts them as stack, and their guard pages keep them from growing.

use shakedown_tracer::procfs::{Fields, parse_size};
use shakedown_tracer::{Pid, Syscall, Sysno, Trap};

use crate::inject::{Action, Edit};

pub const TRAP: Trap = Trap::when_any_bit(Sysno::mmap, 3, libc::MAP_STACK);

pub fn is_mapped_by(call: &Syscall) -> bool {
    const STACK: i32 = libc::MAP_STACK | libc::MAP_PRIVATE | libc::MAP_ANONYMOUS;
    call.number == Sysno::mmap && call.int(3) & (STACK | libc::MAP_SHARED) == STACK
}

pub fn mark(call: &Syscall) -> Action {
    let value = call.args[3] | libc::MAP_GROWSDOWN as u64;
    Edit::Value { arg: 3, value }.into()
}

/// The resident part of a process's stacks. This walks its page tables.
pub fn resident(pid: Pid) -> u64 {
    let maps = Fields::read(pid, "smaps").unwrap_or_default();
    let maps = maps.all("Anonymous").zip(maps.all("VmFlags"));
    let stacks = maps.filter(|(_, flags)| flags.split(' ').any(|flag| flag == "gd"));
    stacks.filter_map(|(size, _)| parse_size(size)).sum()
}
