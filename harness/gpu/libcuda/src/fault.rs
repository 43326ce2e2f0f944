//! What the layers ask and tell the supervisor.

use std::collections::BTreeSet;
use std::sync::Mutex;

use shakedown_cuda::{Lock, Result, Status};
use shakedown_wire::{Event, FaultId, Request, ask, tell};

use crate::abi::Call;

/// Long C++ kernel names must not push a message past its limit.
const LONGEST_OBJECT: usize = 50_000;

/// Asks and tells the supervisor about one fault of the plan.
#[derive(Clone, Copy)]
pub struct FaultHandle(pub FaultId);

impl FaultHandle {
    pub fn is_active(self) -> bool {
        ask(&Request::Active { fault: self.0 }).unwrap_or(false)
    }

    pub fn strikes(self, call: &str, object: &str) -> bool {
        let (fault, call, object) = self.about(call, object);
        ask(&Request::Strike {
            fault,
            call,
            object,
        })
        .unwrap_or(false)
    }

    /// Fails with `error` if the fault strikes.
    pub fn may_refuse(self, call: &Call, object: &str, error: Status) -> Result {
        if self.strikes(call.signature.family, object) {
            Err(error)
        } else {
            Ok(())
        }
    }

    pub fn hit(self, call: &Call, object: &str) {
        let (fault, call, object) = self.about(call.signature.family, object);
        tell(Event::Hit {
            fault,
            call,
            object,
        });
    }

    pub fn notice(self, call: &Call, object: &str) {
        let (fault, call, object) = self.about(call.signature.family, object);
        tell(Event::Notice {
            fault,
            call,
            object,
        });
    }

    fn about(self, call: &str, object: &str) -> (FaultId, String, String) {
        (
            self.0,
            call.into(),
            object.chars().take(LONGEST_OBJECT).collect(),
        )
    }
}

/// The run proves nothing, because of `what`.
pub fn unsupported(what: String) {
    tell(Event::Unsupported {
        what,
        tolerable: false,
    });
}

/// If the program fails, `what` may be the reason. Said once.
pub fn tolerably_unsupported(what: String) {
    static SAID: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());
    if SAID.locked().insert(what.clone()) {
        tell(Event::Unsupported {
            what,
            tolerable: true,
        });
    }
}
