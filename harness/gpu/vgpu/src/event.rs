//! Events: named points in a stream, with the time at which it got there.

use std::sync::{Arc, Mutex, OnceLock};
use std::time::Instant;

use shakedown_cuda::{Handle, Lock, Result, Status};

use crate::context::Context;
use crate::graph::capture;
use crate::handles::Table;
use crate::stream::{Nature, Stream, Ticket};

pub const DISABLE_TIMING: u32 = 2;
/// The flag with which a capture takes a recording or a wait as a node, and not as an edge.
pub const EXTERNAL: u32 = 1;

pub static EVENTS: Table<Event> = Table::new();

pub struct Event {
    pub handle: Handle,
    pub context: Arc<Context>,
    flags: u32,
    latest: Mutex<Option<Record>>,
}

#[derive(Clone)]
struct Record {
    ticket: Ticket,
    time: Arc<OnceLock<Instant>>,
}

impl Event {
    pub fn create(context: Arc<Context>, flags: u32) -> Arc<Self> {
        let latest = Mutex::default();
        EVENTS.add(|handle| Self {
            handle,
            context,
            flags,
            latest,
        })
    }

    pub fn record(&self, stream: &Stream) -> Result {
        if stream.context.handle != self.context.handle {
            return Err(Status::INVALID_HANDLE);
        }
        if capture::record(self.handle, stream)? {
            *self.latest.locked() = None;
            return Ok(());
        }
        let time = Arc::new(OnceLock::new());
        let stamp = time.clone();
        let ticket = stream.enqueue(Nature::Marker, None, move || {
            stamp.get_or_init(Instant::now);
        })?;
        *self.latest.locked() = Some(Record { ticket, time });
        Ok(())
    }

    /// The point that was recorded last.
    pub fn ticket(&self) -> Option<Ticket> {
        Some(self.latest.locked().as_ref()?.ticket.clone())
    }

    /// When the stream reached that point, if it has.
    pub fn time(&self) -> Result<Option<Instant>> {
        let record = self.latest.locked().clone();
        let record = record.filter(|_| self.flags & DISABLE_TIMING == 0);
        Ok(record.ok_or(Status::INVALID_HANDLE)?.time.get().copied())
    }
}
