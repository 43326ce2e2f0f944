//! The ptrace requests in use. Any of them fails if the thread has just been killed.

use std::io;
use std::mem::MaybeUninit;

use libc::{c_uint, siginfo_t, user_regs_struct};

use crate::{Pid, Remote};

/// # Safety
/// `data` must be what `request` expects: a number, or a pointer to a live value of its type.
unsafe fn request(request: c_uint, tid: Pid, address: u64, data: usize) -> io::Result<()> {
    // SAFETY: by the caller's promise.
    match unsafe { libc::ptrace(request, tid.0, address, data) } {
        -1 => Err(io::Error::last_os_error()),
        _ => Ok(()),
    }
}

/// # Safety
/// The request must fill in a `T`.
unsafe fn fetch<T>(what: c_uint, tid: Pid) -> io::Result<T> {
    let mut value = MaybeUninit::<T>::uninit();
    // SAFETY: by the caller's promise.
    unsafe {
        request(what, tid, 0, value.as_mut_ptr() as usize)?;
        Ok(value.assume_init())
    }
}

pub fn seize(pid: Pid) -> io::Result<()> {
    let options = libc::PTRACE_O_EXITKILL
        | libc::PTRACE_O_TRACESYSGOOD
        | libc::PTRACE_O_TRACESECCOMP
        | libc::PTRACE_O_TRACEFORK
        | libc::PTRACE_O_TRACEVFORK
        | libc::PTRACE_O_TRACECLONE
        | libc::PTRACE_O_TRACEEXEC
        | libc::PTRACE_O_TRACEEXIT;
    // SAFETY: the data is a number.
    unsafe { request(libc::PTRACE_SEIZE, pid, 0, options as usize) }
}

#[derive(Clone, Copy)]
#[repr(u32)]
pub enum Control {
    Continue = libc::PTRACE_CONT,
    UntilCallExit = libc::PTRACE_SYSCALL,
    /// The thread stays suspended, and the tracer is told when it is continued.
    Listen = libc::PTRACE_LISTEN,
    Interrupt = libc::PTRACE_INTERRUPT,
}

/// A failure means that the thread died, which its wait status will tell.
pub fn control(tid: Pid, how: Control, signal: i32) {
    // SAFETY: the data is a number.
    let _ = unsafe { request(how as c_uint, tid, 0, signal as usize) };
}

pub fn registers(tid: Pid) -> io::Result<user_regs_struct> {
    // SAFETY: that is the request's type.
    unsafe { fetch(libc::PTRACE_GETREGS, tid) }
}

pub fn set_registers(tid: Pid, registers: &user_regs_struct) -> io::Result<()> {
    // SAFETY: that is the request's type, and it is only read.
    unsafe { request(libc::PTRACE_SETREGS, tid, 0, &raw const *registers as usize) }
}

pub fn signal_info(tid: Pid) -> io::Result<siginfo_t> {
    // SAFETY: that is the request's type.
    unsafe { fetch(libc::PTRACE_GETSIGINFO, tid) }
}

/// Replaces what a thread will be told of the signal that it is about to take.
pub fn set_signal_info(tid: Pid, info: &siginfo_t) -> io::Result<()> {
    // SAFETY: that is the request's type, and it is only read.
    unsafe { request(libc::PTRACE_SETSIGINFO, tid, 0, &raw const *info as usize) }
}

pub fn blocked_signals(tid: Pid) -> io::Result<u64> {
    let mut mask = 0_u64;
    // SAFETY: the request fills in a mask of the size that it is given.
    unsafe { request(libc::PTRACE_GETSIGMASK, tid, 8, &raw mut mask as usize) }?;
    Ok(mask)
}

pub fn block_signals(tid: Pid, mask: u64) -> io::Result<()> {
    // SAFETY: the request reads a mask of the size that it is given.
    unsafe { request(libc::PTRACE_SETSIGMASK, tid, 8, &raw const mask as usize) }
}

/// The id that a fork or an exec reports. A thread that was killed in that stop may by now be in
/// its exit stop, whose message is a wait status and must never be taken for an id.
pub fn reported_id(tid: Pid) -> Option<Pid> {
    let message = event_message(tid).ok()?;
    let event = signal_info(tid).ok()?.si_code >> 8;
    (event != libc::PTRACE_EVENT_EXIT).then_some(Pid(message as i32))
}

pub fn event_message(tid: Pid) -> io::Result<u64> {
    // SAFETY: that is the request's type.
    unsafe { fetch(libc::PTRACE_GETEVENTMSG, tid) }
}

pub fn peek(tid: Pid, address: Remote) -> io::Result<u64> {
    let mut word = 0_u64;
    // SAFETY: unlike libc's wrapper, the system call stores the word at `data`.
    let result = unsafe {
        let what = libc::PTRACE_PEEKDATA;
        libc::syscall(libc::SYS_ptrace, what, tid.0, address.0, &raw mut word)
    };
    match result {
        -1 => Err(io::Error::last_os_error()),
        _ => Ok(word),
    }
}

pub fn poke(tid: Pid, address: Remote, word: u64) -> io::Result<()> {
    // SAFETY: the data is a number, and the address is the tracee's.
    unsafe { request(libc::PTRACE_POKEDATA, tid, address.0, word as usize) }
}
