//! Shares tasks out among threads. A task that is running may add more.

use std::collections::VecDeque;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

pub struct Queue<T> {
    state: Mutex<State<T>>,
    changed: Condvar,
}

struct State<T> {
    ready: VecDeque<T>,
    running: usize,
    closed: bool,
}

/// Ends a task even by a panic, so that the other workers do not wait for it for ever.
pub struct Running<'a, T>(&'a Queue<T>);

impl<T> Queue<T> {
    pub fn new(ready: VecDeque<T>) -> Self {
        let state = Mutex::new(State {
            ready,
            running: 0,
            closed: false,
        });
        let changed = Condvar::new();
        Self { state, changed }
    }

    /// Waits for a task. `None` means that no more will come.
    pub fn take(&self) -> Option<(T, Running<'_, T>)> {
        let more_may_come = |it: &mut State<T>| it.ready.is_empty() && it.running > 0 && !it.closed;
        let state = self.changed.wait_while(self.lock(), more_may_come);
        let mut state = state.unwrap_or_else(PoisonError::into_inner);
        let task = state.ready.pop_front().filter(|_| !state.closed)?;
        state.running += 1;
        Some((task, Running(self)))
    }

    pub fn push_front(&self, tasks: impl DoubleEndedIterator<Item = T>) {
        self.update(|state| tasks.rev().for_each(|task| state.ready.push_front(task)));
    }

    pub fn close(&self) {
        self.update(|state| state.closed = true);
    }

    fn update(&self, change: impl FnOnce(&mut State<T>)) {
        change(&mut self.lock());
        self.changed.notify_all();
    }

    fn lock(&self) -> MutexGuard<'_, State<T>> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl<T> Drop for Running<'_, T> {
    fn drop(&mut self) {
        self.0.update(|state| state.running -= 1);
    }
}
