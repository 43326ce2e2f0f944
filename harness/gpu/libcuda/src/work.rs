//! Counts the launches, copies and waits that succeed and fail, from which the judge learns
//! whether work was lost.

use std::sync::atomic::Ordering::Relaxed;

use shakedown_cuda::{Kind, Signature, Status};
use shakedown_wire::tally;

use crate::layer::{Hook, Layer, hook};

pub struct Work;

impl Layer for Work {
    fn hook(&'static self, signature: &Signature) -> Option<Hook> {
        let kind = signature.kind;
        let (launches, copies) = (kind == Kind::Launch, kind.is_transfer());
        let waits = matches!(kind, Kind::Wait | Kind::BlockingCopy);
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
