//! Threads whose stacks the program is not charged for. One that has finished its job waits
//! for the next, so no stack is ever freed.

use std::ffi::c_void;
use std::sync::Mutex;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::{mem, ptr};

use shakedown_cuda::{Lock, Result, Status};

use super::Mapping;

/// The program's callbacks run here, and may expect the usual amount.
const STACK: usize = 8 << 20;

type Job = Box<dyn FnOnce() + Send>;
type Mailbox = (Sender<Job>, Receiver<Job>);

static IDLE: Mutex<Vec<Sender<Job>>> = Mutex::new(Vec::new());

pub fn spawn(job: impl FnOnce() + Send + 'static) -> Result {
    let idle = IDLE.locked().pop();
    let thread = idle.map_or_else(start, Ok)?;
    thread.send(Box::new(job)).map_err(|_| Status::UNKNOWN)
}

fn start() -> Result<Sender<Job>> {
    let stack = Mapping::stack(STACK as u64)?;
    let mailbox: Box<Mailbox> = Box::new(channel());
    let sender = mailbox.0.clone();
    let mailbox = Box::into_raw(mailbox);
    // SAFETY: the C structs are initialised before use. If the thread starts it owns the mailbox
    // and the stack, and otherwise they are still ours.
    unsafe {
        let (mut attributes, mut thread) = mem::zeroed();
        libc::pthread_attr_init(&mut attributes);
        libc::pthread_attr_setstack(&mut attributes, stack.start() as *mut c_void, STACK);
        let error = without_signals(|| {
            libc::pthread_create(&mut thread, &attributes, serve, mailbox.cast())
        });
        libc::pthread_attr_destroy(&mut attributes);
        if error != 0 {
            drop(Box::from_raw(mailbox));
            return Err(Status::OUT_OF_MEMORY);
        }
    }
    stack.leak();
    Ok(sender)
}

/// A thread started by `action` leaves the process's signals to the program's own threads.
fn without_signals<T>(action: impl FnOnce() -> T) -> T {
    // SAFETY: the sets are plain data, and the old mask is put back.
    unsafe {
        let (mut blocked, mut before) = mem::zeroed();
        libc::sigfillset(&mut blocked);
        for own in [
            libc::SIGSEGV,
            libc::SIGBUS,
            libc::SIGFPE,
            libc::SIGILL,
            libc::SIGTRAP,
        ] {
            libc::sigdelset(&mut blocked, own);
        }
        libc::pthread_sigmask(libc::SIG_BLOCK, &blocked, &mut before);
        let result = action();
        libc::pthread_sigmask(libc::SIG_SETMASK, &before, ptr::null_mut());
        result
    }
}

extern "C" fn serve(mailbox: *mut c_void) -> *mut c_void {
    // SAFETY: `start` gave up this box. The name is short enough.
    let (sender, jobs) = unsafe {
        libc::pthread_setname_np(libc::pthread_self(), c"vgpu-stream".as_ptr());
        *Box::from_raw(mailbox.cast::<Mailbox>())
    };
    for job in jobs {
        job();
        IDLE.locked().push(sender.clone());
    }
    ptr::null_mut()
}
