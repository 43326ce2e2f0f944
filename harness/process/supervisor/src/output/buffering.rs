//! Makes a program write each line as it prints it, for a fault that waits for a line.
//!
//! A pseudo-terminal would do that, but would also turn on colours and progress bars. glibc
//! asks `fstat` whether to buffer by line, and programs ask `isatty`; so only the first is told
//! of a terminal. Runtimes that buffer for themselves have a variable.

use std::mem::offset_of;

use shakedown_tracer::{Exit, Startup, Syscall, Trap, sys};

pub struct LineBuffering;

impl LineBuffering {
    pub fn traps() -> Vec<Trap> {
        sys::StatDescriptor::traps(|stat| stat.fd.when_equal(1))
    }

    pub fn on_start(startup: &mut Startup) {
        startup.set_variable("PYTHONUNBUFFERED", "1");
    }

    pub fn wants(call: &Syscall) -> bool {
        sys::StatDescriptor::of(call).is_some_and(|stat| *stat.fd == 1)
    }

    pub fn on_return(exit: &Exit) {
        const PSEUDO_TERMINAL: u64 = libc::makedev(136, 0);

        let Some(stat) = sys::Stat::of(exit.call()).map(|stat| *stat.buffer) else {
            return;
        };
        let mode_at = stat + offset_of!(libc::stat, st_mode) as u64;
        let device_at = stat + offset_of!(libc::stat, st_rdev) as u64;
        let is_buffered = exit.read_words(mode_at).is_ok_and(|[mode]| {
            matches!(mode as u32 & libc::S_IFMT, libc::S_IFIFO | libc::S_IFREG)
        });
        if exit.result().is_ok() && is_buffered {
            // At worst the line comes late, and the fault is seen not to have begun.
            let _ = exit.write(mode_at, &(libc::S_IFCHR | 0o600).to_ne_bytes());
            let _ = exit.write(device_at, &PSEUDO_TERMINAL.to_ne_bytes());
        }
    }
}
