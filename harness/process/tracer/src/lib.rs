//! Starts a process tree and watches it through ptrace and seccomp. It knows no fault.
//!
//! A [`Tracer`] starts one [`Command`] under a filter that stops only the system calls named by
//! its [`Trap`]s, and then yields [`Event`]s. An event that holds a [`Stopped`] thread must hand
//! it back, for the thread runs again only then; and only a stopped thread can be read.
//!
//! A tracer belongs to the thread that made it, and that thread must have no other children.
//! When the thread ends, however that comes about, the kernel kills the tree.

#[cfg(not(all(target_os = "linux", target_arch = "x86_64")))]
compile_error!("shakedown traces programs on x86-64 Linux only");

mod alarm;
mod backtrace;
mod call;
mod cloned_child;
mod errand;
mod filter;
mod memory;
pub mod procfs;
mod ptrace;
mod spawn;
mod startup;
mod stopped;
pub mod sys;
mod tracer;
mod wait;

pub use alarm::{interrupt, is_interrupted};
pub use backtrace::{CodeAddress, Place, Symbols};
pub use call::{Entry, Exit};
pub use errand::Protection;
pub use filter::Trap;
pub use memory::Remote;
pub use spawn::{Command, Streams};
pub use startup::Startup;
pub use stopped::{Registers, Signal, Stopped};
pub use sys::{Edit, Syscall};
pub use syscalls::Sysno;
pub use tracer::{Error, Event, Tracer};
pub use wait::{Pid, Status};
