//! Which stream a handle means.

use std::sync::atomic::{AtomicBool, Ordering};

use crate::abi::Call;
use crate::driver::{self, Context};
use crate::layer::{Hook, hook};
use crate::symbol::Symbol;

pub const LEGACY: u64 = 1;
pub const PER_THREAD: u64 = 2;

static CAPTURE_SEEN: AtomicBool = AtomicBool::new(false);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Stream {
    pub context: Context,
    /// Never 0, which means one of the two default streams.
    pub handle: u64,
    /// Tells per-thread streams apart.
    pub thread: u64,
    /// It waits for the legacy stream, and that for it.
    pub blocking: bool,
}

impl Stream {
    pub fn named_in(call: &Call, handle: u64) -> Self {
        let handle = match handle {
            0 if call.symbol.per_thread => PER_THREAD,
            0 => LEGACY,
            handle => handle,
        };
        let created = handle > PER_THREAD;
        let own_context = created
            .then(|| driver::stream_context(handle).ok())
            .flatten();
        Self {
            context: own_context.unwrap_or_else(driver::current_context),
            handle,
            thread: if handle == PER_THREAD {
                // SAFETY: it has no preconditions.
                unsafe { libc::pthread_self() }
            } else {
                0
            },
            blocking: !created || driver::stream_is_blocking(handle),
        }
    }

    pub fn is_legacy(self) -> bool {
        self.handle == LEGACY
    }

    pub fn is_ordered_with(self, other: Self) -> bool {
        let one_is_legacy = self.is_legacy() || other.is_legacy();
        self == other
            || self.context == other.context && self.blocking && other.blocking && one_is_legacy
    }

    /// Whether work goes into a graph, and does not run.
    pub fn is_capturing(self) -> bool {
        CAPTURE_SEEN.load(Ordering::Relaxed)
            && !self.is_legacy()
            && driver::stream_is_capturing(self.handle)
    }
}

/// Spares the driver a question at every launch, in programs that capture no graph.
pub fn note_capture(symbol: Symbol) -> Option<Hook> {
    symbol
        .family
        .starts_with("cuStreamBeginCapture")
        .then_some(())?;
    hook(|call| {
        CAPTURE_SEEN.store(true, Ordering::Relaxed);
        call.proceed()
    })
}
