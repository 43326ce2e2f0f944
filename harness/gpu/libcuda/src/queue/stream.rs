//! Which stream a handle means.

use std::sync::atomic::{AtomicBool, Ordering};

use shakedown_cuda::{Handle, Signature};

use crate::abi::Call;
use crate::driver::{self, Context};
use crate::layer::{Hook, hook};

static CAPTURE_SEEN: AtomicBool = AtomicBool::new(false);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Stream {
    pub context: Context,
    /// Never null, which means one of the two default streams.
    pub handle: Handle,
    /// Tells per-thread streams apart.
    pub thread: u64,
    /// It waits for the legacy stream, and that for it.
    pub blocking: bool,
}

impl Stream {
    pub fn named_in(call: &Call, handle: Handle) -> Self {
        let handle = match handle {
            Handle::NULL if call.per_thread() => Handle::PER_THREAD_STREAM,
            Handle::NULL => Handle::LEGACY_STREAM,
            handle => handle,
        };
        let created = handle > Handle::PER_THREAD_STREAM;
        let own_context = created
            .then(|| driver::stream_context(handle).ok())
            .flatten();
        Self {
            context: own_context.unwrap_or_else(driver::current_context),
            handle,
            thread: if handle == Handle::PER_THREAD_STREAM {
                // SAFETY: it has no preconditions.
                unsafe { libc::pthread_self() }
            } else {
                0
            },
            blocking: !created || driver::stream_is_blocking(handle),
        }
    }

    pub fn is_legacy(self) -> bool {
        self.handle == Handle::LEGACY_STREAM
    }

    pub fn is_ordered_with(self, other: Self) -> bool {
        let one_is_legacy = self.is_legacy() || other.is_legacy();
        self == other
            || self.context == other.context && self.blocking && other.blocking && one_is_legacy
    }

    /// Whether work goes into a graph, and does not run.
    pub fn is_capturing(self) -> bool {
        has_captured() && !self.is_legacy() && driver::stream_is_capturing(self.handle)
    }
}

pub(super) fn has_captured() -> bool {
    CAPTURE_SEEN.load(Ordering::Relaxed)
}

/// Spares the driver a question at every launch, in programs that capture no graph.
pub fn note_capture(signature: &Signature) -> Option<Hook> {
    signature
        .family
        .starts_with("cuStreamBeginCapture")
        .then_some(())?;
    hook(|call| {
        CAPTURE_SEEN.store(true, Ordering::Relaxed);
        call.proceed()
    })
}
