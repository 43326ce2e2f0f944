//! Tells the supervisor when a context opens, and the other layers when one closes.

use std::collections::BTreeMap;
use std::sync::Mutex;

use shakedown_cuda::{Kind, Lock, Result, Signature};
use shakedown_wire::{Event, tell};

use crate::abi::{Arguments, Call};
use crate::driver::{self, Context};
use crate::layer::{self, Hook, Layer, hook, hooks};

#[derive(Default)]
pub struct Contexts {
    primary: Mutex<BTreeMap<i32, Context>>,
}

impl Layer for Contexts {
    fn hook(&'static self, signature: &Signature) -> Option<Hook> {
        if signature.kind == Kind::OpenContext {
            return hook(|call| self.open(call));
        }
        hooks!(signature, |call| {
            cuCtxDestroy | cuCtxDestroy_v2: { ctx } => {
                call.proceed().inspect(|()| layer::context_closed(Context(ctx)))
            },
            cuDevicePrimaryCtxRelease | cuDevicePrimaryCtxRelease_v2
            | cuDevicePrimaryCtxReset | cuDevicePrimaryCtxReset_v2: { dev }
                => self.release(call, dev),
        })
    }
}

impl Contexts {
    fn open(&self, call: &Call) -> Result {
        call.proceed()?;
        if let Arguments::cuDevicePrimaryCtxRetain { pctx, dev } = *call.arguments {
            self.primary.locked().insert(dev, Context(pctx.get()?));
        }
        for ordinal in call.arguments.devices() {
            let card = driver::card_of(ordinal);
            tell(Event::Context { ordinal, card });
        }
        Ok(())
    }

    fn release(&self, call: &Call, device: i32) -> Result {
        call.proceed()?;
        let context = self.primary.locked().get(&device).copied();
        let reset = call.signature.family == "cuDevicePrimaryCtxReset";
        if let Some(context) = context
            && (reset || !driver::primary_context_is_active(device))
        {
            layer::context_closed(context);
        }
        Ok(())
    }
}
