//! An ordered queue of work.
//!
//! Each stream has a thread, so work goes on while the host does something else. But waking a
//! thread costs more than a small kernel does. So a host that waits does the work itself, and a
//! stream that was busy a moment ago looks for new work by the clock, without being woken.

use std::cell::Cell;
use std::collections::VecDeque;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use shakedown_cuda::report::contain;
use shakedown_cuda::{Lock, Result};

use crate::host;

/// The longest that work lies unnoticed when nobody waits for it.
const DOZE: Duration = Duration::from_micros(300);

/// A host that is this far ahead has to wait, as on hardware.
const MAX_QUEUED: u64 = 4096;

thread_local! {
    static IN_CALLBACK: Cell<bool> = const { Cell::new(false) };
}

/// Whether this thread is in a function of the program's that a stream has called.
pub fn in_callback() -> bool {
    IN_CALLBACK.get()
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Nature {
    /// Takes no time, so an idle stream does it at once.
    Marker,
    Device,
    /// Calls the program, so it runs on the stream's thread only.
    Callback,
}

pub struct Work {
    pub nature: Nature,
    pub after: Vec<Ticket>,
    pub action: Box<dyn FnOnce() + Send>,
}

/// A point in a queue.
#[derive(Clone)]
pub struct Ticket {
    queue: Arc<Queue>,
    number: u64,
}

#[derive(Default)]
pub struct Queue {
    state: Mutex<State>,
    submitted: AtomicU64,
    completed: AtomicU64,
    wake_thread: Condvar,
    wake_waiters: Condvar,
}

#[derive(Default)]
struct State {
    pending: VecDeque<Work>,
    running: bool,
    waiters: u32,
    thread: Thread,
    closed: bool,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Thread {
    #[default]
    Absent,
    /// Working or dozing: it will look at the queue again by itself.
    Alert,
    Asleep,
}

type Guard<'a> = MutexGuard<'a, State>;

impl Queue {
    pub fn submit(self: &Arc<Self>, work: Work) -> Result<Ticket> {
        let mut state = self.state.locked();
        if work.nature == Nature::Marker && work.after.is_empty() && self.tail().is_none() {
            (work.action)();
            return Ok(self.ticket(0));
        }
        if state.thread == Thread::Absent {
            let queue = self.clone();
            host::spawn(move || queue.serve())?;
            state.thread = Thread::Alert;
        }
        state.pending.push_back(work);
        let number = self.submitted.fetch_add(1, Ordering::Relaxed) + 1;
        self.rouse(&mut state);
        drop(state);
        self.wait(number.saturating_sub(MAX_QUEUED));
        Ok(self.ticket(number))
    }

    /// The last work submitted, unless it is done.
    pub fn tail(self: &Arc<Self>) -> Option<Ticket> {
        let number = self.submitted.load(Ordering::Relaxed);
        (!self.has_done(number)).then(|| self.ticket(number))
    }

    /// Lets the thread go once the queue is empty.
    pub fn close(&self) {
        let mut state = self.state.locked();
        state.closed = true;
        self.wake_thread.notify_one();
    }

    fn ticket(self: &Arc<Self>, number: u64) -> Ticket {
        Ticket {
            queue: self.clone(),
            number,
        }
    }

    fn has_done(&self, number: u64) -> bool {
        self.completed.load(Ordering::Acquire) >= number
    }

    fn wait(&self, number: u64) {
        if self.has_done(number) {
            return;
        }
        let mut state = self.state.locked();
        while !self.has_done(number) {
            if let Some(work) = state.take(|work| work.nature != Nature::Callback) {
                state = self.run(state, work);
                continue;
            }
            if !state.running {
                self.wake_thread.notify_one();
            }
            state.waiters += 1;
            state = self
                .wake_waiters
                .wait(state)
                .unwrap_or_else(PoisonError::into_inner);
            state.waiters -= 1;
        }
        self.rouse(&mut state);
    }

    fn rouse(&self, state: &mut State) {
        if state.thread == Thread::Asleep && (state.closed || !state.pending.is_empty()) {
            state.thread = Thread::Alert;
            self.wake_thread.notify_one();
        }
    }

    fn run<'a>(&'a self, state: Guard<'a>, work: Work) -> Guard<'a> {
        drop(state);
        work.after.iter().for_each(Ticket::wait);
        IN_CALLBACK.set(work.nature == Nature::Callback);
        contain(|| {
            (work.action)();
            Ok(())
        });
        IN_CALLBACK.set(false);

        let mut state = self.state.locked();
        state.running = false;
        self.completed.fetch_add(1, Ordering::Release);
        if state.waiters > 0 {
            self.wake_waiters.notify_all();
        }
        state
    }

    fn serve(&self) {
        let mut state = self.state.locked();
        let mut seen = 0;
        while !(state.closed && state.pending.is_empty()) {
            state.thread = Thread::Alert;
            let submitted = self.submitted.load(Ordering::Relaxed);
            state = if let Some(work) = state.take(|_| true) {
                self.run(state, work)
            } else if submitted != seen {
                seen = submitted;
                let woken = self.wake_thread.wait_timeout(state, DOZE);
                woken.unwrap_or_else(PoisonError::into_inner).0
            } else {
                state.thread = Thread::Asleep;
                self.wake_thread
                    .wait(state)
                    .unwrap_or_else(PoisonError::into_inner)
            };
        }
        state.thread = Thread::Absent;
    }
}

impl State {
    /// Claims the next work, if nothing is running and the caller may do it.
    fn take(&mut self, allowed: impl FnOnce(&mut Work) -> bool) -> Option<Work> {
        if self.running {
            return None;
        }
        let work = self.pending.pop_front_if(allowed);
        self.running = work.is_some();
        work
    }
}

impl Ticket {
    pub fn wait(&self) {
        self.queue.wait(self.number);
    }

    pub fn is_done(&self) -> bool {
        self.queue.has_done(self.number)
    }

    /// For a host that polls: if the work is not done, gives it the processor.
    pub fn poll(&self) -> bool {
        if !self.is_done() {
            self.queue.wake_thread.notify_one();
            std::thread::yield_now();
        }
        self.is_done()
    }
}
