//! A child process that shares our memory, so that starting it costs the same however large
//! the harness has grown.
//!
//! It runs beside our threads and borrows the thread-local storage of one. So it must not
//! allocate, lock, panic or touch `errno`: it makes [`raw`] system calls and nothing else.

use std::ffi::{c_int, c_void};
use std::io;
use std::mem::MaybeUninit;

use syscalls::{SyscallArgs, Sysno};

use crate::Pid;

/// The work of a cloned child, which returns the exit code.
pub trait Task {
    fn run(&self) -> c_int;
}

/// The stack and the data of a cloned child.
pub struct ClonedChild<T> {
    task: Box<T>,
    stack: Box<[MaybeUninit<u128>]>,
}

impl<T: Task> ClonedChild<T> {
    pub fn new(task: T) -> Self {
        Self {
            task: Box::new(task),
            stack: Box::new_uninit_slice((64 << 10) / size_of::<u128>()),
        }
    }

    pub fn task(&self) -> &T {
        &self.task
    }

    /// # Safety
    /// Until the child has executed a program or has been reaped, `self` must be neither dropped
    /// nor started again.
    pub unsafe fn start(&mut self, flags: c_int) -> io::Result<Pid> {
        extern "C" fn enter<T: Task>(task: *mut c_void) -> c_int {
            // SAFETY: the task outlives the child, by the promise made to `start`.
            unsafe { &*task.cast::<T>() }.run()
        }
        let top = self.stack.as_mut_ptr_range().end.cast();
        let task = (&raw const *self.task).cast_mut().cast();
        // Our handlers must not run in the child.
        let blocked_before = block_signals(ALL_SIGNALS);
        // SAFETY: the child has the stack to itself, and only reads the task.
        let child = match unsafe { libc::clone(enter::<T>, top, libc::CLONE_VM | flags, task) } {
            -1 => Err(io::Error::last_os_error()),
            pid => Ok(Pid(pid)),
        };
        block_signals(blocked_before);
        child
    }
}

/// A system call that leaves `errno` alone.
///
/// # Safety
/// The arguments must be right for the call.
pub unsafe fn raw<const N: usize>(call: Sysno, given: [usize; N]) -> Result<usize, i32> {
    let arg = |index: usize| given.get(index).copied().unwrap_or(0);
    let args = SyscallArgs::new(arg(0), arg(1), arg(2), arg(3), arg(4), arg(5));
    // SAFETY: by the caller's promise.
    unsafe { syscalls::syscall(call, &args) }.map_err(syscalls::Errno::into_raw)
}

/// Has the kernel kill this child with the thread that started it. Returns false if that thread's
/// process is gone already.
pub fn die_with(parent: u32) -> bool {
    let request = [libc::PR_SET_PDEATHSIG as usize, libc::SIGKILL as usize];
    // SAFETY: no pointer is involved.
    unsafe { raw(Sysno::prctl, request).is_ok() && raw(Sysno::getppid, []) == Ok(parent as usize) }
}

/// Sets the calling thread's blocked signals, and returns the old ones.
pub fn block_signals(mask: u64) -> u64 {
    let mut old = 0_u64;
    let (new_at, old_at) = (&raw const mask as usize, &raw mut old as usize);
    let request = [libc::SIG_SETMASK as usize, new_at, old_at, size_of::<u64>()];
    // SAFETY: both pointers are to live masks of the stated size.
    let _ = unsafe { raw(Sysno::rt_sigprocmask, request) };
    old
}

/// Every signal but the two that libc's threads use among themselves.
const ALL_SIGNALS: u64 = !(0b11 << 31);
