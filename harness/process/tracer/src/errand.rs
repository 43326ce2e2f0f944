//! Has a thread change the protection of its own memory, between two of its instructions.

use std::io;
use std::ops::Range;

use libc::user_regs_struct;
use syscalls::Sysno;

use crate::ptrace::{self, Control};
use crate::wait::Change;
use crate::{Pid, Remote, Stopped, procfs};

/// The arguments of an `mprotect`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Protection {
    pub addresses: Range<u64>,
    pub access: i32,
}

impl Protection {
    pub(crate) fn arguments(&self) -> [u64; 3] {
        let Range { start, end } = self.addresses;
        [start, end - start, self.access as u64]
    }
}

/// What a thread gets back when its call is over. Until then it takes no signal, since a handler
/// would see our registers.
pub(crate) struct Errand {
    registers: user_regs_struct,
    blocked: u64,
    has_entered: bool,
}

impl Errand {
    /// The thread must have stopped for a signal, which it will not take.
    pub fn start(mut thread: Stopped, protection: &Protection) -> Result<Self, Box<Stopped>> {
        let prepare = |thread: &Stopped| {
            let (site, blocked) = (call_site(thread)?, ptrace::blocked_signals(thread.tid())?);
            ptrace::block_signals(thread.tid(), !0).map(|()| (site, blocked))
        };
        let Ok((site, blocked)) = prepare(&thread) else {
            return Err(thread.into());
        };
        let registers = thread.registers().0;
        let new = thread.edit_registers();
        (new.rip, new.rax, new.orig_rax) = (site.0, Sysno::mprotect.id() as u64, u64::MAX);
        [new.rdi, new.rsi, new.rdx] = protection.arguments();
        thread.signal = 0;
        thread.release(Control::UntilCallExit);
        Ok(Self {
            registers,
            blocked,
            has_entered: false,
        })
    }

    /// Takes the thread past one of its stops, and returns whether the errand is over.
    pub fn advance(&mut self, tid: Pid, change: Change) -> bool {
        match change {
            // Both ends of a call give this stop.
            Change::CallExit if std::mem::replace(&mut self.has_entered, true) => {
                // These fail only if the thread has died, which its wait status will tell.
                let _ = ptrace::set_registers(tid, &self.registers);
                let _ = ptrace::block_signals(tid, self.blocked);
                ptrace::control(tid, Control::Continue, 0);
                return true;
            }
            Change::Suspended => ptrace::control(tid, Control::Listen, 0),
            Change::Signal(number) => ptrace::control(tid, Control::UntilCallExit, number),
            _ => ptrace::control(tid, Control::UntilCallExit, 0),
        }
        false
    }
}

/// Finds a `syscall` instruction in the code that the kernel gives every process.
fn call_site(thread: &Stopped) -> io::Result<Remote> {
    const SYSCALL: [u8; 2] = [0x0f, 0x05];
    let vector = std::fs::read(procfs::path(thread.tid(), "auxv"))?;
    let (words, _) = vector.as_chunks::<8>();
    let (pairs, _) = words.as_chunks::<2>();
    let mut pairs = pairs.iter().map(|pair| pair.map(u64::from_ne_bytes));
    let [_, vdso] = pairs
        .find(|&[key, _]| key == libc::AT_SYSINFO_EHDR)
        .ok_or(io::ErrorKind::NotFound)?;
    let mut code = [0; 8192];
    let length = thread.read_some(Remote(vdso), &mut code)?;
    let offset = code[..length].windows(2).position(|it| it == SYSCALL);
    Ok(Remote(vdso) + offset.ok_or(io::ErrorKind::NotFound)? as u64)
}
