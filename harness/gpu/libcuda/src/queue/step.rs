//! What one call does to the queues of device work.

use std::iter;

use shakedown_cuda::{Handle, Kind, Signature};

use super::stream::has_captured;
use super::{Stream, transfer};
use crate::abi::{Call, match_call};
use crate::driver::{self, Context};
use crate::graphs::{self, Part};
use crate::kernels::LaunchRequest;

#[derive(Clone, Copy)]
pub enum Step {
    Launch(Stream),
    /// A copy or a fill for which the host does not wait.
    Transfer(Stream),
    /// A host function that runs in a stream's order.
    Callback(Stream),
    Record {
        event: Handle,
        stream: Stream,
    },
    /// The stream's later work follows the event.
    Follow {
        event: Handle,
        stream: Stream,
    },
    Wait(Wait),
    /// Nothing runs: the call adds to a graph.
    Captured,
}

#[derive(Clone, Copy)]
pub struct Wait {
    pub target: Target,
    /// Otherwise it is a query, which says "not ready".
    pub blocks: bool,
    /// NVIDIA's guide promises the wait. Otherwise drivers merely do wait there.
    pub promised: bool,
}

#[derive(Clone, Copy)]
pub enum Target {
    Stream(Stream),
    Event(Handle),
    Context(Context),
}

impl Step {
    pub fn is_taken_by(signature: &Signature) -> bool {
        signature.kind.is_work() || signature.kind == Kind::ImplicitWait
    }

    /// `None` unless [`Step::is_taken_by`] the call.
    pub fn of(call: &Call) -> Option<Self> {
        let on = |stream| Stream::named_in(call, stream);
        let current = || Target::Context(driver::current_context());
        let wait = |target, blocks, promised| {
            Self::Wait(Wait {
                target,
                blocks,
                promised,
            })
        };
        let step = match_call!(*call.arguments, {
            cuCtxSynchronize: {} => wait(current(), true, true),
            cuCtxSynchronize_v2: { ctx: Handle::NULL } => wait(current(), true, true),
            cuCtxSynchronize_v2: { ctx } => wait(Target::Context(Context(ctx)), true, true),
            cuMemFree_v2: { dptr: 1.. } => wait(current(), true, false),
            cuStreamSynchronize: { h_stream } => wait(Target::Stream(on(h_stream)), true, true),
            cuStreamQuery: { h_stream } => wait(Target::Stream(on(h_stream)), false, true),
            cuEventSynchronize: { h_event } => wait(Target::Event(h_event), true, true),
            cuEventQuery: { h_event } => wait(Target::Event(h_event), false, true),
            cuEventElapsedTime | cuEventElapsedTime_v2: { h_end }
                => wait(Target::Event(h_end), false, false),
            cuEventRecord | cuEventRecordWithFlags: { h_event, h_stream }
                => Self::Record { event: h_event, stream: on(h_stream) },
            cuStreamWaitEvent: { h_stream, h_event }
                => Self::Follow { event: h_event, stream: on(h_stream) },
            cuLaunchHostFunc | cuStreamAddCallback: { h_stream } => Self::Callback(on(h_stream)),
            _ => match call.signature.kind {
                Kind::Launch => Self::Launch(on(LaunchRequest::of(call).stream)),
                kind => kind.is_transfer().then(|| transfer::step(call))?,
            },
        });
        let captured = step.stream().is_some_and(Stream::is_capturing);
        Some(if captured { Self::Captured } else { step })
    }

    /// Whether the call only adds to a graph. It costs little in a program that captures none.
    pub fn is_captured(call: &Call) -> bool {
        has_captured() && matches!(Self::of(call), Some(Self::Captured))
    }

    /// This step, and after a graph's launch the events that the graph records.
    pub fn with_records(self, call: &Call) -> impl Iterator<Item = Self> + use<> {
        let parts = graphs::launched_by(call).into_iter().flatten();
        let records = parts.filter_map(move |part| match (part, self) {
            (Part::Record { event }, Self::Launch(stream)) => Some(Self::Record { event, stream }),
            _ => None,
        });
        iter::once(self).chain(records)
    }

    pub fn stream(self) -> Option<Stream> {
        match self {
            Self::Launch(stream)
            | Self::Transfer(stream)
            | Self::Callback(stream)
            | Self::Record { stream, .. }
            | Self::Follow { stream, .. }
            | Self::Wait(Wait {
                target: Target::Stream(stream),
                ..
            }) => Some(stream),
            Self::Wait(_) | Self::Captured => None,
        }
    }
}

/// The context that a call works in: its stream's, or else the thread's.
pub fn context_of(call: &Call) -> Context {
    match Step::of(call) {
        Some(Step::Wait(Wait {
            target: Target::Context(context),
            ..
        })) => context,
        step => step
            .and_then(Step::stream)
            .map_or_else(driver::current_context, |on| on.context),
    }
}
