//! Errors that last until the process ends, in every context, as `cuda.h` says.

use std::sync::OnceLock;

use shakedown_cuda::{Kind, Needs, Result, Signature, Status};

use crate::abi::Call;
use crate::fault::FaultHandle;

pub struct Sticky {
    fault: FaultHandle,
    error: Status,
    cause: OnceLock<String>,
}

impl Sticky {
    pub fn new(fault: FaultHandle, error: Status) -> Self {
        Self {
            fault,
            error,
            cause: OnceLock::new(),
        }
    }

    pub fn reaches(signature: &Signature) -> bool {
        signature.needs == Needs::Context || signature.kind == Kind::OpenContext
    }

    pub fn set(&self, cause: String) {
        self.cause.get_or_init(|| cause);
    }

    /// Fails if the error has come.
    pub fn check(&self, call: &Call) -> Result {
        let Some(cause) = self.cause.get().filter(|_| Self::reaches(call.signature)) else {
            return Ok(());
        };
        self.fault.hit(call, cause);
        Err(self.error)
    }
}
