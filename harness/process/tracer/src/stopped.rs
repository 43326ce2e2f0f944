//! A thread that waits for the tracer.

use libc::user_regs_struct;
use syscalls::Sysno;

use crate::procfs::Fields;
use crate::ptrace::{self, Control};
use crate::{Pid, Remote};

/// A thread in a ptrace stop. It stays there until it is resumed or killed.
#[must_use = "a stopped thread runs again only when it is resumed"]
pub struct Stopped {
    pid: Pid,
    tid: Pid,
    registers: Registers,
    edited: bool,
    /// The signal that it is about to take, or 0.
    pub(crate) signal: i32,
}

impl Stopped {
    /// `None` if the thread has been killed since it stopped.
    pub(crate) fn new(pid: Pid, tid: Pid) -> Option<Self> {
        Some(Self {
            pid,
            tid,
            registers: Registers(ptrace::registers(tid).ok()?),
            edited: false,
            signal: 0,
        })
    }

    pub fn pid(&self) -> Pid {
        self.pid
    }

    pub fn tid(&self) -> Pid {
        self.tid
    }

    /// A thread that is killed leaves its stop by itself.
    pub fn is_stopped(&self) -> bool {
        ptrace::signal_info(self.tid).is_ok_and(|info| info.si_signo == self.signal)
    }

    pub fn registers(&self) -> &Registers {
        &self.registers
    }

    pub(crate) fn edit_registers(&mut self) -> &mut user_regs_struct {
        self.edited = true;
        &mut self.registers.0
    }

    /// Lets the thread run on, and take the signal that stopped it, if one did.
    pub fn resume(self) {
        self.release(Control::Continue);
    }

    /// Lets the thread run on as if the signal that stopped it had never been sent.
    pub fn resume_without_signal(mut self) {
        self.signal = 0;
        self.resume();
    }

    /// Turns the `SIGSEGV` that the thread is about to take into a `SIGBUS` at the same address.
    /// If it would not take that, the first stays, or it would make the same access for ever.
    pub fn take_bus_error(&mut self) -> Option<Signal> {
        let status = Fields::read(self.tid, "status").ok()?;
        let spurned = status.in_base("SigBlk", 16)? | status.in_base("SigIgn", 16)?;
        let mut info = ptrace::signal_info(self.tid).ok()?;
        (info.si_signo, info.si_code) = (libc::SIGBUS, libc::BUS_ADRERR);
        (spurned & 1 << (libc::SIGBUS - 1) == 0).then_some(())?;
        ptrace::set_signal_info(self.tid, &info).ok()?;
        self.signal = libc::SIGBUS;
        Signal::about_to_reach(self.tid)
    }

    pub(crate) fn release(self, how: Control) {
        if !self.edited || ptrace::set_registers(self.tid, &self.registers.0).is_ok() {
            ptrace::control(self.tid, how, self.signal);
        }
    }
}

/// A thread's registers at one moment.
#[derive(Clone, Copy)]
pub struct Registers(pub(crate) user_regs_struct);

impl Registers {
    pub fn instruction(&self) -> Remote {
        Remote(self.0.rip)
    }

    pub fn stack(&self) -> Remote {
        Remote(self.0.rsp)
    }

    /// The system call that the thread is in.
    pub fn call(&self) -> Option<Sysno> {
        Sysno::new(self.0.orig_rax as u32 as usize)
    }

    pub(crate) fn is_64_bit(&self) -> bool {
        const USER_CODE_SEGMENT: u64 = 0x33;
        self.0.cs == USER_CODE_SEGMENT
    }
}

/// A signal that a thread is about to take.
#[derive(Clone, Copy, Debug)]
pub struct Signal {
    pub number: i32,
    /// The process that sent it, unless the kernel did.
    pub sender: Option<Pid>,
    /// The address of a bad access or instruction.
    pub address: Option<Remote>,
}

impl Signal {
    pub(crate) fn about_to_reach(tid: Pid) -> Option<Self> {
        let info = ptrace::signal_info(tid).ok()?;
        let sent = matches!(
            info.si_code,
            libc::SI_USER | libc::SI_TKILL | libc::SI_QUEUE
        );
        let faulted = matches!(
            info.si_signo,
            libc::SIGSEGV | libc::SIGBUS | libc::SIGILL | libc::SIGFPE
        ) && (1..libc::SI_KERNEL).contains(&info.si_code);
        Some(Self {
            number: info.si_signo,
            // SAFETY: with these codes the union holds a sender.
            sender: sent.then(|| Pid(unsafe { info.si_pid() })),
            // SAFETY: with these signals and codes the union holds an address.
            address: faulted.then(|| Remote(unsafe { info.si_addr() } as u64)),
        })
    }
}
