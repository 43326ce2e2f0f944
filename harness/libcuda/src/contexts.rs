//! Tells the supervisor when a context opens, and the other layers when one closes.

use std::collections::BTreeMap;
use std::sync::Mutex;

use shakedown_cuda::{Lock, Result};
use shakedown_wire::{Event, tell};

use crate::abi::Call;
use crate::driver::{self, Context};
use crate::layer::{self, Hook, Layer, hook};
use crate::symbol::Symbol;

#[derive(Default)]
pub struct Contexts {
    primary: Mutex<BTreeMap<i32, Context>>,
}

impl Layer for Contexts {
    fn hook(&'static self, symbol: Symbol) -> Option<Hook> {
        match symbol.family {
            _ if symbol.opens_context() => hook(|call| self.open(call)),
            "cuCtxDestroy" => hook(|call| {
                call.proceed()?;
                layer::context_closed(Context(call.word(0)));
                Ok(())
            }),
            "cuDevicePrimaryCtxRelease" | "cuDevicePrimaryCtxReset" => {
                hook(|call| self.release(call))
            }
            _ => None,
        }
    }
}

impl Contexts {
    fn open(&self, call: &mut Call) -> Result {
        call.proceed()?;
        let ordinal = call.int(call.symbol.device_arguments()[0]);
        if call.symbol.family == "cuDevicePrimaryCtxRetain" {
            // SAFETY: the first argument is `CUcontext *pctx`.
            let context = Context(unsafe { call.pointer(0) }.get()?);
            self.primary.locked().insert(ordinal, context);
        }
        tell(Event::Context { ordinal });
        Ok(())
    }

    fn release(&self, call: &mut Call) -> Result {
        call.proceed()?;
        let device = call.int(0);
        let context = self.primary.locked().get(&device).copied();
        let reset = call.symbol.family == "cuDevicePrimaryCtxReset";
        if let Some(context) = context
            && (reset || !driver::primary_context_is_active(device))
        {
            layer::context_closed(context);
        }
        Ok(())
    }
}
