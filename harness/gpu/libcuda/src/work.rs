//! Counts the launches, copies, waits and changes to graphs that succeed and fail, from which the
//! judge learns whether work was lost.
//! Each kernel of a graph counts when the graph is launched.

use std::sync::atomic::Ordering::Relaxed;

use shakedown_cuda::purpose::shapes_a_graph;
use shakedown_cuda::{Kind, Signature, Status};
use shakedown_wire::tally;

use crate::kernels::LaunchRequest;
use crate::layer::{Hook, Layer, hook};
use crate::queue::Step;

pub struct Work;

impl Layer for Work {
    fn hook(&'static self, signature: &Signature) -> Option<Hook> {
        let kind = signature.kind;
        let (launches, copies) = (kind == Kind::Launch, kind.is_transfer());
        let waits = matches!(kind, Kind::Wait | Kind::BlockingCopy);
        let shapes = shapes_a_graph(signature.symbol);
        (launches || copies || waits || shapes).then_some(())?;
        hook(move |call| {
            let (status, tally) = (call.proceed(), tally());
            match status {
                Ok(()) if Step::is_captured(call) => {}
                Ok(()) if launches => {
                    let kernels = LaunchRequest::each(call).len() as u64;
                    tally.launches.fetch_add(kernels, Relaxed);
                }
                Ok(()) if copies => _ = tally.copies.fetch_add(1, Relaxed),
                Ok(()) if shapes => _ = tally.graph_steps.fetch_add(1, Relaxed),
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
