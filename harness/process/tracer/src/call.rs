//! The two ends of a trapped system call.

use std::io;
use std::ops::Deref;

use libc::user_regs_struct;
use syscalls::Sysno;

use crate::sys::{Arg, Position};
use crate::{Edit, Protection, Remote, Stopped, Syscall, Trap, filter};

/// A function may use this many bytes below the stack pointer.
const RED_ZONE: u64 = 128;

impl Syscall {
    pub(crate) fn of(thread: &Stopped) -> Option<Self> {
        let mut registers = thread.registers().0;
        Some(Self {
            number: thread.registers().call()?,
            args: arguments(&mut registers).map(|arg| *arg),
        })
    }
}

fn arguments(r: &mut user_regs_struct) -> [&mut u64; 6] {
    [
        &mut r.rdi, &mut r.rsi, &mut r.rdx, &mut r.r10, &mut r.r8, &mut r.r9,
    ]
}

/// A thread that is about to make a call. Hand it to [`Tracer::proceed`](crate::Tracer::proceed).
#[must_use = "the call goes on only when the tracer is told to proceed"]
pub struct Entry {
    pub(crate) thread: Stopped,
    call: Syscall,
    /// The lowest address in use on the thread's stack, by it or by us.
    floor: Remote,
    pub(crate) needs_exit: bool,
    pub(crate) repeats: bool,
}

impl Entry {
    pub(crate) fn new(thread: Stopped, call: Syscall) -> Self {
        Self {
            floor: thread.registers().stack() - RED_ZONE,
            thread,
            call,
            needs_exit: false,
            repeats: false,
        }
    }

    pub fn call(&self) -> &Syscall {
        &self.call
    }

    /// Skips the call, which returns `value`.
    pub fn answer(&mut self, value: i64) {
        let registers = self.thread.edit_registers();
        registers.orig_rax = u64::MAX;
        registers.rax = value as u64;
    }

    /// Skips the call, which fails with `errno`.
    pub fn fail(&mut self, errno: i32) {
        self.answer(-i64::from(errno));
    }

    /// Asks for the call's [`Exit`].
    pub fn await_exit(&mut self) {
        self.needs_exit = true;
    }

    /// Changes the call. The program gets its own registers back afterwards.
    pub fn apply(&mut self, edit: Edit) -> io::Result<()> {
        match edit {
            Edit::Answer(value) => self.answer(value as i64),
            Edit::Call(number) => self.set_number(number),
            Edit::Value(Position(arg), value) => self.set_arg(arg, value),
            Edit::Data(Position(arg), bytes) => self.substitute(arg, &bytes)?,
        }
        Ok(())
    }

    fn set_arg(&mut self, arg: usize, value: u64) {
        *arguments(self.thread.edit_registers())[arg] = value;
        self.await_exit();
    }

    /// Whether an argument is no longer the program's own.
    pub fn has_changed<T>(&self, arg: Arg<T>) -> bool {
        let Position(arg) = arg.1;
        *arguments(&mut { self.thread.registers().0 })[arg] != self.call.args[arg]
    }

    /// Whether the call has been given its result, and will be skipped.
    pub fn is_answered(&self) -> bool {
        self.thread.registers().call().is_none()
    }

    fn set_number(&mut self, number: Sysno) {
        self.thread.edit_registers().orig_rax = number.id() as u64;
        self.await_exit();
    }

    /// Points an argument at a copy of `bytes`, which is put below the thread's stack.
    fn substitute(&mut self, arg: usize, bytes: &[u8]) -> io::Result<()> {
        let copy = self.lend(bytes)?;
        self.set_arg(arg, copy.0);
        Ok(())
    }

    /// Has the process install more traps, for all its threads and its children to come, and
    /// then make this call again.
    pub fn add_traps_and_repeat(&mut self, traps: &[Trap]) -> io::Result<()> {
        let program = filter::compile(traps);
        let instructions = self.lend(&filter::encode(&program))?;
        let header = [program.len() as u64, instructions.0].map(u64::to_ne_bytes);
        self.substitute(2, header.as_flattened())?;
        self.set_arg(0, libc::SECCOMP_SET_MODE_FILTER.into());
        self.set_arg(
            1,
            libc::SECCOMP_FILTER_FLAG_TSYNC | libc::SECCOMP_FILTER_FLAG_SPEC_ALLOW,
        );
        self.set_number(Sysno::seccomp);
        self.repeats = true;
        Ok(())
    }

    /// Has the thread change the protection of its memory, and then make this call again.
    pub fn protect_and_repeat(&mut self, protection: &Protection) {
        for (arg, value) in protection.arguments().into_iter().enumerate() {
            self.set_arg(arg, value);
        }
        self.set_number(Sysno::mprotect);
        self.repeats = true;
    }

    fn lend(&mut self, bytes: &[u8]) -> io::Result<Remote> {
        self.floor = Remote((self.floor - bytes.len() as u64).0 & !15);
        self.thread.patch(self.floor, bytes)?;
        Ok(self.floor)
    }
}

/// A thread whose call has just been carried out.
#[must_use = "a stopped thread runs again only when it is resumed"]
pub struct Exit {
    thread: Stopped,
    call: Syscall,
}

impl Exit {
    pub(crate) fn new(mut thread: Stopped, call: Syscall) -> Self {
        let made = Syscall::of(&thread);
        if made.is_some_and(|made| made.number != call.number) {
            // The kernel restarts an interrupted call by this number.
            thread.edit_registers().orig_rax = call.number.id() as u64;
        }
        if made.is_none_or(|made| made.args != call.args) {
            let registers = arguments(thread.edit_registers());
            for (register, original) in registers.into_iter().zip(call.args) {
                *register = original;
            }
        }
        Self { thread, call }
    }

    pub fn call(&self) -> &Syscall {
        &self.call
    }

    /// The value that the call returns, or its errno.
    pub fn result(&self) -> Result<u64, i32> {
        match self.thread.registers().0.rax as i64 {
            negated @ -4095..0 => Err(-negated as i32),
            value => Ok(value as u64),
        }
    }

    pub fn set_result(&mut self, result: Result<u64, i32>) {
        self.thread.edit_registers().rax = result.unwrap_or_else(|errno| -errno as u64);
    }

    /// Drops the result, and has the thread make the call again.
    pub fn repeat(&mut self) {
        const SYSCALL_INSTRUCTION_LENGTH: u64 = 2;
        let registers = self.thread.edit_registers();
        registers.rip -= SYSCALL_INSTRUCTION_LENGTH;
        registers.rax = self.call.number.id() as u64;
    }

    pub fn resume(self) {
        self.thread.resume();
    }
}

impl Deref for Entry {
    type Target = Stopped;

    fn deref(&self) -> &Stopped {
        &self.thread
    }
}

impl Deref for Exit {
    type Target = Stopped;

    fn deref(&self) -> &Stopped {
        &self.thread
    }
}
