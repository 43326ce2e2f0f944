//! Errors that last as long as their context.

use std::collections::BTreeMap;
use std::sync::Mutex;

use crate::abi::Call;
use crate::driver::Context;
use crate::fault::Fault;
use crate::layer::lock;
use crate::queue::context_of;
use crate::status::{Error, Status};

pub struct Sticky {
    fault: Fault,
    error: Error,
    /// What broke each context.
    causes: Mutex<BTreeMap<Context, String>>,
}

impl Sticky {
    pub fn new(fault: Fault, error: Error) -> Self {
        Self {
            fault,
            error,
            causes: Mutex::default(),
        }
    }

    pub fn set(&self, context: Context, cause: String) {
        lock(&self.causes).entry(context).or_insert(cause);
    }

    pub fn clear(&self, context: Context) {
        lock(&self.causes).remove(&context);
    }

    /// Fails if the call's context is broken.
    pub fn check(&self, call: &Call) -> Status {
        if lock(&self.causes).is_empty() || !call.symbol.needs_healthy_context() {
            return Ok(());
        }
        let context = context_of(call);
        let Some(cause) = lock(&self.causes).get(&context).cloned() else {
            return Ok(());
        };
        self.fault.hit(call, &cause);
        Err(self.error)
    }
}
