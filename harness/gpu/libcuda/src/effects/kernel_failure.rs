//! A kernel dies. Its launch succeeds, and the next call that waits gets the error, for good.
//!
//! The kernel does not run at all, and neither does the context's later work: that could truly
//! go astray on data which was never written. A graph that holds the kernel is dropped whole.

use std::collections::BTreeMap;
use std::sync::Mutex;

use shakedown_cuda::{Lock, Result, Signature, Status, machine};

use super::sticky::Sticky;
use crate::abi::Call;
use crate::driver::Context;
use crate::fault::FaultHandle;
use crate::kernels::LaunchRequest;
use crate::layer::{Hook, Layer, hook};
use crate::queue::{Step, context_of};

pub struct KernelFailure {
    fault: FaultHandle,
    /// A part of the kernel's name.
    kernel: Option<String>,
    /// For each context, the kernel that has died with nobody told yet.
    unreported: Mutex<BTreeMap<Context, String>>,
    sticky: Sticky,
}

impl Layer for KernelFailure {
    fn hook(&'static self, signature: &Signature) -> Option<Hook> {
        Sticky::reaches(signature).then_some(())?;
        hook(|call| {
            self.sticky.check(call)?;
            match Step::of(call) {
                Some(step) => self.take(step, call),
                None => call.proceed(),
            }
        })
    }

    fn context_closed(&self, context: Context) {
        if let Some(kernel) = self.unreported.locked().remove(&context) {
            self.sticky.set(kernel);
        }
    }
}

impl KernelFailure {
    pub fn new(fault: FaultHandle, kernel: Option<String>, error: Status) -> Self {
        let sticky = Sticky::new(fault, error);
        Self {
            fault,
            kernel,
            unreported: Mutex::default(),
            sticky,
        }
    }

    fn take(&self, step: Step, call: &Call) -> Result {
        let context = context_of(call);
        let dead = self.unreported.locked().get(&context).cloned();
        match (step, dead) {
            (Step::Launch(_), None) => self.launch(call, context),
            (Step::Launch(_) | Step::Transfer(_), Some(_)) => Ok(()),
            // A callback is how some programs wait.
            (Step::Wait(_) | Step::Callback(_), Some(kernel)) => {
                self.sticky.set(kernel);
                self.sticky.check(call)
            }
            _ => call.proceed(),
        }
    }

    fn launch(&self, call: &Call, context: Context) -> Result {
        let is_chosen = |launch: &LaunchRequest| {
            let is_named = |part: &String| launch.kernel().is_some_and(|name| name.contains(part));
            self.kernel.as_ref().is_none_or(is_named)
        };
        let chosen = LaunchRequest::each(call).into_iter().filter(is_chosen);
        let mut kernels = chosen.map(|launch| launch.describe());
        let Some(kernel) = kernels.find(|it| self.fault.strikes(call.signature.family, it)) else {
            return call.proceed();
        };
        if machine::launches_block() {
            self.sticky.set(kernel);
            return self.sticky.check(call);
        }
        self.unreported.locked().insert(context, kernel);
        Ok(())
    }
}
