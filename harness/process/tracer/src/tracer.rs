//! The event loop: from wait statuses to events.

use std::collections::{HashMap, HashSet, VecDeque};
use std::io;
use std::time::{Duration, Instant};

use crate::alarm::{self, Alarm};
use crate::cloned_child::ClonedChild;
use crate::errand::Errand;
use crate::procfs::Fields;
use crate::ptrace::{self, Control};
use crate::spawn::{self, ChildSetup};
use crate::wait::{Change, wait};
use crate::{Command, Entry, Exit, Pid, Protection, Signal, Status, Stopped, Syscall, Sysno, Trap};

/// How long a dropped tracer waits for killed processes, which a real stuck mount can hold.
const PATIENCE: Duration = Duration::from_secs(10);

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// This machine forbids the named facility.
    #[error("{0} is denied: {1}")]
    Denied(&'static str, io::Error),
    #[error("interrupted")]
    Interrupted,
    #[error(transparent)]
    Io(#[from] io::Error),
}

pub enum Event {
    /// A thread is about to make a trapped call.
    Entry(Entry),
    /// A call that was changed or [awaited](Entry::await_exit) has been carried out.
    Exit(Exit),
    /// A new process, told before any other event of it.
    Fork {
        /// `None` if the parent was killed in the act.
        parent: Option<Pid>,
        child: Pid,
        /// The child uses its parent's memory, as after `vfork`, until it executes a program.
        shares_memory: bool,
    },
    /// A process has loaded a new program: see [`Startup`](crate::Startup).
    Exec(Stopped),
    Signal(Stopped, Signal),
    /// A thread is ending, and its memory is still there. A killed thread may skip this.
    Exiting(Stopped, Status),
    /// The last thread of a process is gone.
    Ended(Pid, Status),
    /// Job control has stopped a process.
    Suspended(Pid),
    /// A thread has stopped for [`Tracer::pause`].
    Paused(Stopped),
    Deadline,
    /// No process is left.
    Finished,
}

struct Thread {
    process: Pid,
    /// The call whose exit is awaited, as the program made it.
    in_call: Option<Syscall>,
    /// Another call was made in place of the program's, which is still to be made.
    repeats: bool,
    pausing: bool,
    errand: Option<Errand>,
}

/// Watches one process tree, and kills what is left of it when dropped.
pub struct Tracer {
    root: Pid,
    threads: HashMap<Pid, Thread>,
    /// Children that stopped before their parents had reported them.
    early: HashSet<Pid>,
    changes: VecDeque<(Pid, Change)>,
    alarm: Alarm,
    setup: ClonedChild<ChildSetup>,
    killing: bool,
}

impl Tracer {
    /// Starts the command.
    pub fn spawn(command: &Command<'_>, traps: &[Trap]) -> Result<Self, Error> {
        let mut tracer = Self {
            root: Pid(0),
            threads: HashMap::new(),
            early: HashSet::new(),
            changes: VecDeque::new(),
            alarm: Alarm::new()?,
            setup: ClonedChild::new(ChildSetup::prepare(command, traps)?),
            killing: false,
        };
        if alarm::is_interrupted() {
            return Err(Error::Interrupted);
        }
        // SAFETY: dropping the tracer kills the child first.
        tracer.root = unsafe { spawn::start(&mut tracer.setup) }?;
        tracer.adopt(tracer.root, tracer.root);
        Ok(tracer)
    }

    /// The command's own process.
    pub fn root(&self) -> Pid {
        self.root
    }

    /// Blocks until something happens.
    pub fn next(&mut self, deadline: Option<Instant>) -> Result<Event, Error> {
        loop {
            if alarm::is_interrupted() && !self.killing {
                return Err(Error::Interrupted);
            }
            if deadline.is_some_and(|deadline| deadline <= Instant::now()) {
                return Ok(Event::Deadline);
            }
            if let Some((tid, change)) = self.changes.pop_front() {
                if let Some(event) = self.interpret(tid, change) {
                    return Ok(event);
                }
            } else if !self.collect(deadline)? {
                return self.setup.task().failure().map_or(Ok(Event::Finished), Err);
            }
        }
    }

    /// Lets a call go on, or return the answer that it was given.
    pub fn proceed(&mut self, entry: Entry) {
        let awaited = entry.needs_exit.then(|| *entry.call());
        if let Some(thread) = self.threads.get_mut(&entry.tid()) {
            (thread.in_call, thread.repeats) = (awaited, entry.repeats);
            entry.thread.release(match awaited {
                Some(_) => Control::UntilCallExit,
                None => Control::Continue,
            });
        }
    }

    /// Has a thread that stopped for a bad access change the protection of its memory, and then make
    /// the access again with no signal. If that cannot be done, the thread is handed back.
    pub fn protect(
        &mut self,
        thread: Stopped,
        protection: &Protection,
    ) -> Result<(), Box<Stopped>> {
        let Some(known) = self.threads.get_mut(&thread.tid()) else {
            return Err(thread.into());
        };
        known.errand = Some(Errand::start(thread, protection)?);
        Ok(())
    }

    /// The process that a thread of the tree belongs to.
    pub fn process_of(&self, tid: Pid) -> Option<Pid> {
        self.threads.get(&tid).map(|thread| thread.process)
    }

    /// The threads of a process, oldest id first.
    pub fn threads_of(&self, process: Pid) -> Vec<Pid> {
        let threads = self.threads.iter();
        let threads = threads.filter(|(_, thread)| thread.process == process);
        let mut tids: Vec<_> = threads.map(|(&tid, _)| tid).collect();
        tids.sort_unstable();
        tids
    }

    /// Asks a running thread to stop. It gives [`Event::Paused`] before it runs any further,
    /// though it may stop for another reason first.
    pub fn pause(&mut self, tid: Pid) {
        if let Some(thread) = self.threads.get_mut(&tid) {
            thread.pausing = true;
            ptrace::control(tid, Control::Interrupt, 0);
        }
    }

    /// Signals a process of the tree. One that has been reaped is left alone.
    pub fn signal(&self, process: Pid, signal: i32) {
        let reaped = |&(tid, change): &_| tid == process && matches!(change, Change::Ended(_));
        if self.threads.contains_key(&process) && !self.changes.iter().any(reaped) {
            process.signal(signal);
        }
    }

    /// Kills every process, and from now on any that appears.
    pub fn kill_all(&mut self) {
        self.killing = true;
        for (&tid, thread) in &self.threads {
            if tid == thread.process {
                self.signal(tid, libc::SIGKILL);
            }
        }
    }

    /// Waits for changes, and takes all that are ready, so that no busy thread starves another.
    /// Returns false if nothing is left to wait for.
    fn collect(&mut self, deadline: Option<Instant>) -> io::Result<bool> {
        if self.threads.is_empty() {
            self.alarm.disarm();
        } else if let Err(error) = self.alarm.arm(deadline)
            // Killed processes end by themselves, and must be reaped whatever else has failed.
            && !self.killing
        {
            return Err(error);
        }
        let mut next = wait(None, 0);
        let any = next.is_some();
        while let Some((tid, change)) = next {
            if !self.alarm.rang(tid) {
                // A thread that changes twice was killed in its first stop.
                let stale = |&(other, old): &_| other == tid && !matches!(old, Change::Ended(_));
                self.changes.retain(|queued| !stale(queued));
                self.changes.push_back((tid, change));
            }
            if self.threads.len() <= 1 {
                return Ok(true);
            }
            next = wait(None, libc::WNOHANG);
        }
        Ok(any)
    }

    fn interpret(&mut self, tid: Pid, change: Change) -> Option<Event> {
        let Some(thread) = self.threads.get_mut(&tid) else {
            return self.adopt_early_child(tid, change);
        };
        if let Some(errand) = &mut thread.errand
            && !matches!(
                change,
                Change::Ended(_) | Change::Exiting | Change::Executed
            )
        {
            if errand.advance(tid, change) {
                thread.errand = None;
                if thread.pausing {
                    ptrace::control(tid, Control::Interrupt, 0);
                }
            }
            return None;
        }
        let pid = thread.process;
        let stopped = || Stopped::new(pid, tid);
        // Any other stop uses up the request to pause.
        if thread.pausing
            && !matches!(
                change,
                Change::Paused | Change::Suspended | Change::Ended(_)
            )
        {
            ptrace::control(tid, Control::Interrupt, 0);
        }
        match change {
            Change::Ended(status) if tid == pid => {
                self.threads.retain(|_, thread| thread.process != pid);
                Some(Event::Ended(pid, status))
            }
            Change::Ended(_) => {
                self.threads.remove(&tid);
                None
            }
            Change::CallEntry => {
                let stopped = stopped()?;
                let Some(call) = Syscall::of(&stopped) else {
                    stopped.resume();
                    return None;
                };
                let mut entry = Entry::new(stopped, call);
                // A ring's operations go round any filter. Programs fall back, as on an old kernel.
                if call.number == Sysno::io_uring_setup {
                    entry.fail(libc::ENOSYS);
                }
                Some(Event::Entry(entry))
            }
            Change::CallExit => {
                let mut exit = Exit::new(stopped()?, thread.in_call.take()?);
                if !thread.repeats {
                    return Some(Event::Exit(exit));
                }
                exit.repeat();
                exit.resume();
                None
            }
            Change::Forked => {
                let (parent, child) = (stopped()?, ptrace::reported_id(tid)?);
                let flags = clone_flags(&parent);
                parent.resume();
                if self.early.remove(&child) {
                    return None;
                }
                if is_thread_of(child, pid) {
                    self.adopt(child, pid);
                    return None;
                }
                Some(self.announce(child, flags, Some(pid)))
            }
            Change::Executed => {
                // A thread that executes takes over the id of its process.
                self.threads.remove(&ptrace::reported_id(tid)?);
                self.adopt(tid, tid);
                stopped().map(Event::Exec)
            }
            Change::Exiting => {
                let status = Status::decode(ptrace::event_message(tid).ok()? as i32);
                Some(Event::Exiting(stopped()?, status))
            }
            Change::Signal(number) => {
                let mut stopped = stopped()?;
                stopped.signal = number;
                Some(Event::Signal(stopped, Signal::about_to_reach(tid)?))
            }
            Change::Paused | Change::Suspended if thread.pausing => {
                thread.pausing = false;
                stopped().map(Event::Paused)
            }
            Change::Paused => {
                ptrace::control(tid, Control::Continue, 0);
                None
            }
            Change::Suspended => {
                ptrace::control(tid, Control::Listen, 0);
                (tid == pid).then_some(Event::Suspended(pid))
            }
        }
    }

    /// A new child can stop before its parent reports it. Its registers are a copy of the parent's.
    fn adopt_early_child(&mut self, tid: Pid, change: Change) -> Option<Event> {
        self.early.insert(tid);
        if matches!(change, Change::Ended(_)) {
            return None;
        }
        self.changes.push_front((tid, change));
        let status = Fields::read(tid, "status").unwrap_or_default();
        let id = |field| status.number(field).map(|id| Pid(id as i32));
        if let Some(process) = id("Tgid").filter(|&process| process != tid) {
            self.adopt(tid, process);
            return None;
        }
        let flags = Stopped::new(tid, tid).map_or(0, |child| clone_flags(&child));
        let parent = id("PPid").filter(|parent| self.threads.contains_key(parent));
        Some(self.announce(tid, flags, parent))
    }

    fn announce(&mut self, child: Pid, flags: i32, parent: Option<Pid>) -> Event {
        self.adopt(child, child);
        if self.killing {
            self.signal(child, libc::SIGKILL);
        }
        Event::Fork {
            parent,
            child,
            shares_memory: flags & libc::CLONE_VM != 0,
        }
    }

    fn adopt(&mut self, tid: Pid, process: Pid) {
        let thread = Thread {
            process,
            in_call: None,
            repeats: false,
            pausing: false,
            errand: None,
        };
        self.threads.insert(tid, thread);
    }
}

impl Drop for Tracer {
    fn drop(&mut self) {
        self.kill_all();
        let deadline = Instant::now() + PATIENCE;
        loop {
            match self.next(Some(deadline)) {
                Ok(Event::Exiting(thread, _)) => thread.resume(),
                Ok(Event::Finished | Event::Deadline) | Err(_) => break,
                // SIGKILL ends any other stop.
                Ok(_) => {}
            }
        }
        self.alarm.disarm();
    }
}

/// The flags of the call by which a thread is forking, or has just been forked.
fn clone_flags(thread: &Stopped) -> i32 {
    Syscall::of(thread).map_or(0, |call| call.clone_flags(thread))
}

/// Asks the kernel, since the flags of `clone3` are in memory that may be unreadable.
fn is_thread_of(tid: Pid, process: Pid) -> bool {
    // SAFETY: signal 0 only checks that the thread exists.
    unsafe { libc::syscall(libc::SYS_tgkill, process.0, tid.0, 0) == 0 }
}
