//! The devices go by their UUIDs. The driver reads those by itself, so this only tells of it.

use std::env;

use shakedown_cuda::Signature;
use shakedown_cuda::machine::VISIBLE_DEVICES;

use crate::fault::FaultHandle;
use crate::layer::{Hook, Layer, hooks};

pub struct NamedByUuid(pub FaultHandle);

impl Layer for NamedByUuid {
    fn hook(&'static self, signature: &Signature) -> Option<Hook> {
        hooks!(signature, |call| {
            cuInit: {} => {
                // A script may have made anything of the list by now, and that is its answer.
                let list = env::var(VISIBLE_DEVICES).unwrap_or_default();
                self.0.strikes(call.signature.family, &format!("{VISIBLE_DEVICES}={list}"));
                call.proceed()
            },
        })
    }
}
