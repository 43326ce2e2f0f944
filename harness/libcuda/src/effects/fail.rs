//! A set of calls fails with a code, without reaching the driver.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use shakedown_cuda::{Result, Status};
use shakedown_wire::Calls;

use super::sticky::Sticky;
use crate::abi::{Call, Entry};
use crate::driver::{self, Context};
use crate::fault::{self, Fault};
use crate::kernels::Launch;
use crate::layer::{Hook, Layer, hook};
use crate::queue::{Step, context_of};
use crate::symbol::Symbol;

pub struct Fail {
    fault: Fault,
    calls: Calls,
    error: Status,
    sticky: Option<Sticky>,
    init_refused: AtomicBool,
}

impl Layer for Fail {
    fn hook(&'static self, symbol: Symbol) -> Option<Hook> {
        let selected = self.selects(symbol);
        let may_follow_init = self.selects(Symbol::parse("cuInit")) && symbol.needs_init();
        let may_stick = self.sticky.is_some() && symbol.needs_healthy_context();
        (selected || may_follow_init || may_stick).then_some(())?;
        hook(move |call| {
            self.sticky
                .as_ref()
                .map_or(Ok(()), |sticky| sticky.check(call))?;
            if selected {
                self.may_refuse(call)?;
            }
            // The driver never saw the refused `cuInit`, so it answers this by itself.
            let status = call.proceed();
            if status == Err(Status::NOT_INITIALIZED) && self.init_refused.load(Relaxed) {
                self.fault.hit(call, "the driver");
            }
            status
        })
    }

    fn context_closed(&self, context: Context) {
        self.sticky.iter().for_each(|sticky| sticky.clear(context));
    }
}

impl Fail {
    pub fn new(fault: Fault, calls: Calls, error: Status, sticky: bool) -> Self {
        if let Calls::Named(name) = &calls
            && Entry::variants(name).next().is_none()
        {
            fault::unsupported(format!(
                "a fault in {name}, which is no documented driver call"
            ));
        }
        let sticky = sticky.then(|| Sticky::new(fault, error));
        Self {
            fault,
            calls,
            error,
            sticky,
            init_refused: AtomicBool::new(false),
        }
    }

    fn selects(&self, symbol: Symbol) -> bool {
        match &self.calls {
            Calls::Init => symbol.family == "cuInit",
            Calls::OpenContext => symbol.opens_context(),
            Calls::LoadCode => symbol.loads_code(),
            Calls::Work => Step::is_work(symbol),
            Calls::Any => !symbol.is_infallible(),
            Calls::Named(name) => symbol.family == name,
        }
    }

    fn may_refuse(&self, call: &Call) -> Result {
        let object = object(call);
        self.fault
            .may_refuse(call, &object, self.error)
            .inspect_err(|_| {
                if call.symbol.family == "cuInit" {
                    self.init_refused.store(true, Relaxed);
                }
                if let Some(sticky) = &self.sticky {
                    sticky.set(context_of(call), object);
                }
            })
    }
}

fn object(call: &Call) -> String {
    if Launch::is_made_by(call.symbol) {
        return Launch::of(call).describe();
    }
    let named = call
        .symbol
        .device_arguments()
        .first()
        .map(|&index| call.int(index));
    match named.or_else(|| driver::current_device().ok()) {
        Some(device) => format!("device {device}"),
        None => "the driver".into(),
    }
}
