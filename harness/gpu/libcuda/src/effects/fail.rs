//! A set of calls fails with a code, without reaching the driver.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use shakedown_cuda::{Id, Kind, Needs, Result, Signature, Status, signatures_of};
use shakedown_wire::Calls;

use super::sticky::Sticky;
use crate::abi::Call;
use crate::driver;
use crate::fault::{self, FaultHandle};
use crate::kernels::LaunchRequest;
use crate::layer::{Hook, Layer, hook};
use crate::queue::Step;

pub struct Fail {
    fault: FaultHandle,
    calls: Calls,
    error: Status,
    sticky: Option<Sticky>,
    init_refused: AtomicBool,
}

impl Layer for Fail {
    fn hook(&'static self, signature: &Signature) -> Option<Hook> {
        let selected = self.selects(signature);
        let may_follow_init =
            self.selects(Id::cuInit.signature()) && signature.needs != Needs::Nothing;
        let may_stick = self.sticky.is_some() && Sticky::reaches(signature);
        (selected || may_follow_init || may_stick).then_some(())?;
        hook(move |call| {
            self.sticky
                .as_ref()
                .map_or(Ok(()), |sticky| sticky.check(call))?;
            if selected {
                self.objects(call)
                    .into_iter()
                    .try_for_each(|object| self.may_refuse(call, object))?;
            }
            // The driver never saw the refused `cuInit`, so it answers this by itself.
            let status = call.proceed();
            if status == Err(Status::NOT_INITIALIZED) && self.init_refused.load(Relaxed) {
                self.fault.hit(call, "the driver");
            }
            status
        })
    }
}

impl Fail {
    pub fn new(fault: FaultHandle, calls: Calls, error: Status, sticky: bool) -> Self {
        if let Calls::Named(name) = &calls
            && signatures_of(name).is_empty()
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

    fn selects(&self, signature: &Signature) -> bool {
        match &self.calls {
            Calls::Init => signature.kind == Kind::Init,
            Calls::LoadCode => signature.kind == Kind::LoadCode,
            Calls::Work => signature.kind.is_work(),
            Calls::Any => signature.kind == Kind::Init || signature.needs != Needs::Nothing,
            Calls::Named(name) => signature.family == name,
        }
    }

    /// One for each chance to strike. A graph's kernels are work when it is launched, and not before.
    fn objects(&self, call: &Call) -> Vec<String> {
        match (&self.calls, call.signature.kind) {
            (Calls::Work, _) if Step::is_captured(call) => Vec::new(),
            (Calls::Work, Kind::Launch) => LaunchRequest::each(call)
                .iter()
                .map(LaunchRequest::describe)
                .collect(),
            _ => vec![object(call)],
        }
    }

    fn may_refuse(&self, call: &Call, object: String) -> Result {
        self.fault
            .may_refuse(call, &object, self.error)
            .inspect_err(|_| {
                if call.signature.kind == Kind::Init {
                    self.init_refused.store(true, Relaxed);
                }
                if let Some(sticky) = &self.sticky {
                    sticky.set(object);
                }
            })
    }
}

fn object(call: &Call) -> String {
    if call.signature.kind == Kind::Launch {
        return LaunchRequest::of(call).describe();
    }
    // A prefetch or advice names the host as device -1.
    let named = call.arguments.devices().into_iter().find(|&it| it >= 0);
    match named.or_else(|| driver::current_device().ok()) {
        Some(device) => format!("device {device}"),
        None => "the driver".into(),
    }
}
