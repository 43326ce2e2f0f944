//! What one call does to the queues of device work.

use super::{Stream, Transfer};
use crate::abi::Call;
use crate::driver::{self, Context};
use crate::kernels::Launch;
use crate::symbol::Symbol;

#[derive(Clone, Copy)]
pub enum Step {
    Launch(Stream),
    /// A copy or a fill for which the host does not wait.
    Transfer(Stream),
    /// A host function that runs in a stream's order.
    Callback(Stream),
    Record {
        event: u64,
        stream: Stream,
    },
    /// The stream's later work follows the event.
    Follow {
        event: u64,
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
    Event(u64),
    Context(Context),
}

impl Step {
    /// Whether the call is meant to give a device work, or to wait for it.
    pub fn is_work(symbol: Symbol) -> bool {
        Launch::is_made_by(symbol)
            || Transfer::made_by(symbol).is_some()
            || matches!(
                symbol.family,
                "cuCtxSynchronize"
                    | "cuEventQuery"
                    | "cuEventRecord"
                    | "cuEventRecordWithFlags"
                    | "cuEventSynchronize"
                    | "cuLaunchHostFunc"
                    | "cuStreamAddCallback"
                    | "cuStreamQuery"
                    | "cuStreamSynchronize"
                    | "cuStreamWaitEvent"
            )
    }

    pub fn is_taken_by(symbol: Symbol) -> bool {
        Self::is_work(symbol) || matches!(symbol.family, "cuMemFree" | "cuEventElapsedTime")
    }

    /// `None` unless [`Step::is_taken_by`] the call.
    pub fn of(call: &Call) -> Option<Self> {
        let stream = |index| Stream::named_in(call, call.word(index));
        let event = |index| Target::Event(call.word(index));
        let wait = |target, blocks, promised| {
            Self::Wait(Wait {
                target,
                blocks,
                promised,
            })
        };
        let step = match call.symbol.family {
            "cuCtxSynchronize" => wait(Target::Context(synchronized_context(call)), true, true),
            "cuMemFree" if call.word(0) == 0 => return None,
            "cuMemFree" => wait(Target::Context(driver::current_context()), true, false),
            "cuStreamSynchronize" => wait(Target::Stream(stream(0)), true, true),
            "cuStreamQuery" => wait(Target::Stream(stream(0)), false, true),
            "cuEventSynchronize" => wait(event(0), true, true),
            "cuEventQuery" => wait(event(0), false, true),
            "cuEventElapsedTime" => wait(event(2), false, false),
            "cuEventRecord" | "cuEventRecordWithFlags" => Self::Record {
                event: call.word(0),
                stream: stream(1),
            },
            "cuStreamWaitEvent" => Self::Follow {
                event: call.word(1),
                stream: stream(0),
            },
            "cuLaunchHostFunc" | "cuStreamAddCallback" => Self::Callback(stream(0)),
            _ if Launch::is_made_by(call.symbol) => {
                Self::Launch(Stream::named_in(call, Launch::of(call).stream))
            }
            _ => Transfer::made_by(call.symbol)?.step(call),
        };
        let captured = step.stream().is_some_and(Stream::is_capturing);
        Some(if captured { Self::Captured } else { step })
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

fn synchronized_context(call: &Call) -> Context {
    if call.symbol.name == "cuCtxSynchronize_v2" && call.word(0) != 0 {
        Context(call.word(0))
    } else {
        driver::current_context()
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
