//! Keeps thread stacks out of the count, so that a verdict is the same on 2 cores and on 64.
//!
//! libc maps them with `MAP_STACK`, which the kernel does not account for. With `MAP_GROWSDOWN`
//! added it counts them as stack, and their guard pages keep them from growing.

use shakedown_tracer::procfs::Details;
use shakedown_tracer::{Syscall, Trap, sys};

use crate::inject::Action;

pub fn traps() -> Vec<Trap> {
    sys::Map::traps(|map| map.flags.when_any_bit(libc::MAP_STACK))
}

/// Decodes a call that maps a thread's stack.
pub fn mapped_by(call: &Syscall) -> Option<sys::Map> {
    const STACK: i32 = libc::MAP_STACK | libc::MAP_PRIVATE | libc::MAP_ANONYMOUS;
    sys::Map::of(call).filter(|map| *map.flags & (STACK | libc::MAP_SHARED) == STACK)
}

pub fn mark(stack: sys::Map) -> Action {
    stack.flags.set(*stack.flags | libc::MAP_GROWSDOWN).into()
}

/// The resident part of a process's stacks.
pub fn resident(mappings: &[Details]) -> u64 {
    let stacks = mappings.iter().filter(|it| it.has_flag("gd"));
    stacks.map(|it| it.anonymous).sum()
}
