//! Streams: queues of work, and the rules that order one against another.

mod ordering;
mod queue;

pub use ordering::{NON_BLOCKING, PRIORITIES, STREAMS, Stream, default_to_per_thread};
pub use queue::{Nature, Queue, Ticket, Work, in_callback};
