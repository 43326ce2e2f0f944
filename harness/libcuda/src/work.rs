//! Counts the launches, copies and waits that succeed and fail, from which the judge learns
//! whether work was lost.

use std::sync::atomic::Ordering::Relaxed;

use shakedown_cuda::Status;
use shakedown_wire::tally;

use crate::kernels::Launch;
use crate::layer::{Hook, Layer, hook};
use crate::queue::Transfer;
use crate::symbol::Symbol;

pub struct Work;

impl Layer for Work {
    fn hook(&'static self, symbol: Symbol) -> Option<Hook> {
        let (launches, copies) = (
            Launch::is_made_by(symbol),
            Transfer::made_by(symbol).is_some(),
        );
        let family = symbol.family;
        let waits = matches!(family, "cuEventQuery" | "cuStreamQuery")
            || family.ends_with("Synchronize")
            || family.starts_with("cuMemcpy") && !family.ends_with("Async");
        (launches || copies || waits).then_some(())?;
        hook(move |call| {
            let (status, tally) = (call.proceed(), tally());
            match status {
                Ok(()) if launches => _ = tally.launches.fetch_add(1, Relaxed),
                Ok(()) if copies => _ = tally.copies.fetch_add(1, Relaxed),
                Ok(()) | Err(Status::NOT_READY) => {}
                Err(_) => _ = tally.failed.fetch_add(1, Relaxed),
            }
            if waits && status.is_ok() {
                tally.finished.store(tally.launches.load(Relaxed), Relaxed);
            }
            status
        })
    }
}
