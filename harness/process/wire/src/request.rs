//! What a library in the program says to the supervisor.

use serde::{Deserialize, Serialize};

use crate::FaultId;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Request {
    /// Which effects apply to this process? The reply is a [`Plan`](crate::Plan).
    Plan,
    /// This call would be refused by the fault: does it strike? The reply is a `bool`, and
    /// `true` counts as a hit. In a control it is always `false`.
    Strike {
        fault: FaultId,
        call: String,
        object: String,
    },
    /// Has the fault begun? The reply is a `bool`, and nothing is counted. In a control it is
    /// always `false`.
    Active { fault: FaultId },
    /// Has a fault of the mid-run happened, and is it still in force? It has once it has struck, or
    /// once its `when` has come. The reply is as for `Active`.
    Happened { fault: FaultId },
    /// The reply is `null`.
    Event(Event),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Event {
    /// A call failed through a fault that needed no decision, such as a sticky error.
    Hit {
        fault: FaultId,
        call: String,
        object: String,
    },
    /// The program was told of the fault: an attribute, a count, a version.
    Notice {
        fault: FaultId,
        call: String,
        object: String,
    },
    /// From now on a `SIGBUS` or `SIGSEGV` at an address in this range is a hit.
    Fence {
        fault: FaultId,
        address: u64,
        length: u64,
    },
    /// The range that began at this address is gone.
    Unfence { address: u64 },
    /// The process opened a context on this device, which makes it part of the program.
    /// `card` is the device's number whatever `CUDA_VISIBLE_DEVICES` says, as far as that is known.
    Context { ordinal: i32, card: u32 },
    /// A library keeps its [`Tally`](crate::Tally) at this address.
    Tally { address: u64 },
    /// The [`Binding`](crate::Binding) at this address is to lead to `target`.
    Bind { binding: u64, target: u64 },
    /// Something that the harness cannot do, by name, with the remedy if there is one.
    /// With `tolerable`, programs are known to carry on without it, so it matters only if the
    /// program then fails. Without, the run proves nothing: a kernel could not run.
    Unsupported { what: String, tolerable: bool },
    /// An explanation for the report, such as where a kernel made a bad access.
    Diagnostic { text: String },
}
