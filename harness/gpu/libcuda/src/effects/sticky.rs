//! Errors that last as long as their context.

use std::collections::BTreeMap;
use std::sync::Mutex;

use shakedown_cuda::{Lock, Needs, Result, Status};

use crate::abi::Call;
use crate::driver::Context;
use crate::fault::FaultHandle;
use crate::queue::context_of;

pub struct Sticky {
    fault: FaultHandle,
    error: Status,
    /// What broke each context.
    causes: Mutex<BTreeMap<Context, String>>,
}

impl Sticky {
    pub fn new(fault: FaultHandle, error: Status) -> Self {
        Self {
            fault,
            error,
            causes: Mutex::default(),
        }
    }

    pub fn set(&self, context: Context, cause: String) {
        self.causes.locked().entry(context).or_insert(cause);
    }

    pub fn clear(&self, context: Context) {
        self.causes.locked().remove(&context);
    }

    /// Fails if the call's context is broken.
    pub fn check(&self, call: &Call) -> Result {
        if self.causes.locked().is_empty() || call.signature.needs != Needs::Context {
            return Ok(());
        }
        let context = context_of(call);
        let Some(cause) = self.causes.locked().get(&context).cloned() else {
            return Ok(());
        };
        self.fault.hit(call, &cause);
        Err(self.error)
    }
}
