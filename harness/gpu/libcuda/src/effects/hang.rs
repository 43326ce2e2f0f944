//! A kernel never ends. Whatever is ordered after it never starts, while other streams go on.
//!
//! The device is left idle: it is the waiting thread that sleeps, and that can be cancelled.
//! Destroying the context, or leaving the process, does not wait.

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use shakedown_cuda::{Lock, Result, Signature, Status, machine};

use super::sticky::Sticky;
use crate::abi::Call;
use crate::driver::Context;
use crate::fault::FaultHandle;
use crate::kernels::LaunchRequest;
use crate::layer::{Hook, Layer, hook};
use crate::queue::{Step, Timeline, context_of};

pub struct Hang {
    fault: FaultHandle,
    watchdog: Option<Duration>,
    /// It is told of hung launches only, so whatever has one before it is stuck.
    timeline: Mutex<Timeline>,
    /// Each context's first hung kernel, and when it began.
    hung: Mutex<BTreeMap<Context, (String, Instant)>>,
    timed_out: Sticky,
}

impl Layer for Hang {
    fn hook(&'static self, signature: &Signature) -> Option<Hook> {
        let may_time_out = self.watchdog.is_some() && Sticky::reaches(signature);
        (may_time_out || Step::is_taken_by(signature)).then_some(())?;
        hook(|call| {
            self.run_watchdog();
            self.timed_out.check(call)?;
            match Step::of(call) {
                Some(step) => self.take(step, call),
                None => call.proceed(),
            }
        })
    }

    fn context_closed(&self, context: Context) {
        self.timeline.locked().close(context);
        self.hung.locked().remove(&context);
    }
}

impl Hang {
    pub fn new(fault: FaultHandle, watchdog: Option<Duration>) -> Self {
        Self {
            fault,
            watchdog,
            timeline: Mutex::default(),
            hung: Mutex::default(),
            timed_out: Sticky::new(fault, Status::LAUNCH_TIMEOUT),
        }
    }

    fn take(&self, step: Step, call: &Call) -> Result {
        let stuck = match step {
            Step::Wait(wait) => !self.timeline.locked().before(wait.target).is_empty(),
            _ => step
                .stream()
                .is_some_and(|on| !self.timeline.locked().after(on).is_empty()),
        };
        match step {
            Step::Wait(wait) if stuck && wait.blocks => return self.block(call),
            Step::Wait(_) if stuck => return Err(Status::NOT_READY),
            Step::Launch(_) | Step::Transfer(_) | Step::Callback(_) if stuck => {}
            Step::Launch(stream) => {
                let mut kernels = LaunchRequest::each(call)
                    .into_iter()
                    .map(|it| it.describe());
                let Some(kernel) = kernels.find(|it| self.fault.strikes(call.signature.family, it))
                else {
                    return call.proceed();
                };
                self.hung
                    .locked()
                    .entry(stream.context)
                    .or_insert((kernel, Instant::now()));
            }
            Step::Record { .. } | Step::Follow { .. } => call.proceed()?,
            _ => return call.proceed(),
        }
        step.with_records(call)
            .for_each(|step| self.timeline.locked().add(step));
        match step {
            Step::Launch(_) if machine::launches_block() => self.block(call),
            _ => Ok(()),
        }
    }

    fn block(&self, call: &Call) -> Result {
        let context = context_of(call);
        let hung = self.hung.locked();
        // The wait may be for an event from another context.
        let culprit = hung.get(&context).or_else(|| hung.values().next()).cloned();
        drop(hung);
        let (Some(watchdog), Some((kernel, began))) = (self.watchdog, culprit) else {
            loop {
                nap(call, Duration::MAX);
            }
        };
        while let Some(left) = watchdog.checked_sub(began.elapsed()) {
            nap(call, left);
        }
        self.timed_out.set(kernel);
        self.timed_out.check(call)
    }

    fn run_watchdog(&self) {
        let Some(watchdog) = self.watchdog else {
            return;
        };
        for (kernel, began) in self.hung.locked().values() {
            if began.elapsed() >= watchdog {
                self.timed_out.set(kernel.clone());
            }
        }
    }
}

/// Sleeps until the time is up or a signal comes. Unlike `thread::sleep`, it lets a cancelled
/// thread unwind.
fn nap(call: &Call, time: Duration) {
    unsafe extern "C-unwind" {
        fn nanosleep(time: &libc::timespec, left: Option<&mut libc::timespec>) -> libc::c_int;
    }
    let time = libc::timespec {
        tv_sec: time.as_secs().min(i32::MAX as u64) as i64,
        tv_nsec: time.subsec_nanos().into(),
    };
    // SAFETY: the declaration is that of `time.h`.
    let sleep = |_| unsafe { nanosleep(&time, None) };
    call.cancellation.during(sleep);
}
