//! Traps for some of the calls that open files.

use shakedown_tracer::{Sysno, Trap, sys};

/// Traps opens with exactly the flags that the dynamic loader gives for a library.
pub fn loader_opens() -> Vec<Trap> {
    sys::Open::traps(|open| open.flags.when_equal(libc::O_RDONLY | libc::O_CLOEXEC))
}

/// Traps opens that may have one of these flags.
pub fn opens_with(flags: i32) -> Vec<Trap> {
    let mut traps = sys::Open::traps(|open| open.flags.when_any_bit(flags));
    traps.extend([Sysno::openat2, Sysno::creat].map(Trap::always));
    traps
}
