//! What a stream handle means, and how the legacy stream and the blocking streams wait for each
//! other.

use std::cell::{Cell, RefCell};
use std::ops::RangeInclusive;
use std::sync::Arc;

use shakedown_cuda::types::HostNode;
use shakedown_cuda::{Handle, Result, Status};

use super::queue::{Nature, Queue, Ticket, Work};
use crate::context::{self, Context};
use crate::graph::capture;
use crate::handles::Table;

/// The flag of a stream that ignores the legacy stream.
pub const NON_BLOCKING: u32 = 1;

/// The most urgent comes first. Priorities are remembered, and change nothing.
pub const PRIORITIES: RangeInclusive<i32> = -5..=0;

pub static STREAMS: Table<Stream> = Table::new();

thread_local! {
    static PER_THREAD_DEFAULT: Cell<bool> = const { Cell::new(false) };
    static PER_THREAD: RefCell<Vec<PerThread>> = const { RefCell::new(Vec::new()) };
}

/// Says whether, in the call that is starting, the null stream is the thread's own.
pub fn default_to_per_thread(per_thread: bool) {
    PER_THREAD_DEFAULT.set(per_thread);
}

#[derive(Clone)]
pub struct Stream {
    pub id: Handle,
    pub context: Arc<Context>,
    pub flags: u32,
    pub priority: i32,
    queue: Arc<Queue>,
}

/// A thread's own stream in one context, which ends with the thread.
struct PerThread(Arc<Stream>);

impl Drop for PerThread {
    fn drop(&mut self) {
        if !crate::host::is_forked_child() {
            self.0.destroy();
        }
    }
}

impl Stream {
    pub fn create(context: Arc<Context>, flags: u32, priority: i32) -> Arc<Self> {
        let queue = context.add_queue(flags & NON_BLOCKING == 0);
        STREAMS.add(|id| Self {
            id,
            context,
            flags,
            priority,
            queue,
        })
    }

    /// The stream behind a handle, if its context can take work.
    pub fn get(handle: Handle) -> Result<Self> {
        let stream = Self::find(handle)?;
        stream.context.usable()?;
        Ok(stream)
    }

    pub fn find(handle: Handle) -> Result<Self> {
        context::admit()?;
        Ok(match handle {
            Handle::NULL if PER_THREAD_DEFAULT.get() => Self::per_thread(context::top()?),
            Handle::PER_THREAD_STREAM => Self::per_thread(context::top()?),
            Handle::NULL | Handle::LEGACY_STREAM => Self::legacy(context::top()?),
            _ => Self::clone(&*STREAMS.get(handle)?),
        })
    }

    fn legacy(context: Arc<Context>) -> Self {
        let queue = context.legacy.clone();
        Self {
            id: context.handle,
            context,
            flags: 0,
            priority: 0,
            queue,
        }
    }

    fn per_thread(context: Arc<Context>) -> Self {
        let find = |streams: &RefCell<Vec<PerThread>>| {
            let mut streams = streams.borrow_mut();
            streams.retain(|own| STREAMS.get(own.0.id).is_ok());
            let known = streams
                .iter()
                .position(|own| own.0.context.handle == context.handle);
            let at = known.unwrap_or_else(|| {
                streams.push(PerThread(Self::create(context.clone(), 0, 0)));
                streams.len() - 1
            });
            Self::clone(&streams[at].0)
        };
        // A destructor may call after the thread's storage has gone. The legacy stream waits
        // for what the thread left behind.
        PER_THREAD
            .try_with(find)
            .unwrap_or_else(|_| Self::legacy(context))
    }

    /// Work that was submitted still completes.
    pub fn destroy(&self) {
        if STREAMS.remove(self.id).is_ok() {
            capture::forget(self.id);
            self.context.retire_queue(&self.queue);
        }
    }

    /// Queues work for the device, which a context that has failed skips.
    pub fn submit(&self, action: impl FnOnce() + Send + 'static) -> Result<Ticket> {
        let context = self.context.clone();
        self.enqueue(Nature::Device, None, move || {
            if context.failure().is_ok() {
                action();
            }
        })
    }

    /// Queues a call of the program, which is given the context's status.
    pub fn call_back(&self, call: impl FnOnce(Status) + Send + 'static) -> Result {
        let context = self.context.clone();
        // Waiting for nothing lets out what kernels have printed.
        let call = move || call(Status::of(context.wait(&[])));
        self.enqueue(Nature::Callback, None, call).map(drop)
    }

    /// The function is not called once the context has failed.
    pub fn call_host(&self, HostNode { function, data }: HostNode) -> Result {
        let function = function.ok_or(Status::INVALID_VALUE)?;
        self.call_back(move |status| {
            if status == Status::SUCCESS {
                // SAFETY: the program asked for this call.
                unsafe { function(data) }
            }
        })
    }

    /// All real work passes here, so whatever a graph cannot hold is refused during a capture.
    pub fn enqueue(
        &self,
        nature: Nature,
        after: Option<Ticket>,
        action: impl FnOnce() + Send + 'static,
    ) -> Result<Ticket> {
        capture::check_stream(self)?;
        let mut implied = self.implied_waits();
        implied.extend(after.filter(|ticket| !ticket.is_done()));
        self.queue.submit(Work {
            nature,
            after: implied,
            action: Box::new(action),
        })
    }

    pub fn synchronise(&self) -> Result {
        self.context.wait(&self.outstanding()?)
    }

    pub fn query(&self) -> Result {
        self.context.query(&self.outstanding()?)
    }

    /// What must finish for the stream to be idle.
    fn outstanding(&self) -> Result<Vec<Ticket>> {
        capture::check_stream(self)?;
        capture::check_unsafe_call()?;
        let mut tickets = if self.is_legacy() {
            self.implied_waits()
        } else {
            Vec::new()
        };
        tickets.extend(self.queue.tail());
        Ok(tickets)
    }

    pub fn is_legacy(&self) -> bool {
        self.id == self.context.handle
    }

    fn implied_waits(&self) -> Vec<Ticket> {
        if self.is_legacy() {
            self.context.blocking_work()
        } else if self.flags & NON_BLOCKING == 0 {
            Vec::from_iter(self.context.legacy.tail())
        } else {
            Vec::new()
        }
    }
}
