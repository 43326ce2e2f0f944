//! Devices that are not there.
//!
//! NVIDIA's runtime checks an ordinal against the count by itself, so a program that uses it
//! may be refused with no hit, after the notice alone.

use shakedown_cuda::{Id, Kind, Signature, Status};

use crate::driver;
use crate::fault::FaultHandle;
use crate::layer::{Hook, Layer, hook, hooks};

/// The program was given an ordinal that the driver itself refuses.
pub struct Absent {
    pub fault: FaultHandle,
    pub ordinal: i32,
}

impl Layer for Absent {
    fn hook(&'static self, signature: &Signature) -> Option<Hook> {
        if !signature.names_device {
            return report_count(self.fault, signature, i32::MAX);
        }
        hook(|call| {
            let status = call.proceed();
            if status == Err(Status::INVALID_DEVICE)
                && call.arguments.devices().contains(&self.ordinal)
            {
                self.fault.hit(call, &format!("device {}", self.ordinal));
            }
            status
        })
    }
}

/// Devices that are counted and described, yet refused when a context is opened on them.
/// NVIDIA's runtime describes every device as it starts, and would turn an earlier refusal into
/// "initialization error".
pub struct Refused {
    pub fault: FaultHandle,
    pub ordinals: Vec<i32>,
}

impl Layer for Refused {
    fn hook(&'static self, signature: &Signature) -> Option<Hook> {
        (signature.kind == Kind::OpenContext).then_some(())?;
        refuse(self.fault, signature, |ordinal| {
            self.ordinals.contains(&ordinal)
        })
    }
}

/// Only the first devices are counted.
pub struct Visible {
    pub fault: FaultHandle,
    pub count: i32,
}

impl Layer for Visible {
    fn hook(&'static self, signature: &Signature) -> Option<Hook> {
        match signature.id {
            Id::cuInit if self.count == 0 => hook(|call| {
                self.fault
                    .may_refuse(call, "the driver", Status::NO_DEVICE)?;
                call.proceed()
            }),
            Id::cuDeviceGetCount => report_count(self.fault, signature, self.count),
            _ => refuse(self.fault, signature, |ordinal| ordinal >= self.count),
        }
    }
}

fn report_count(fault: FaultHandle, signature: &Signature, most: i32) -> Option<Hook> {
    hooks!(signature, |call| {
        cuDeviceGetCount: { count } => {
            call.proceed()?;
            if fault.is_active() {
                let visible = count.get()?.min(most);
                count.set(visible)?;
                fault.notice(call, &format!("a count of {visible}"));
            }
            Ok(())
        },
    })
}

fn refuse(
    fault: FaultHandle,
    signature: &Signature,
    is_hidden: impl Fn(i32) -> bool + Send + Sync + 'static,
) -> Option<Hook> {
    signature.names_device.then_some(())?;
    hook(move |call| {
        // What the driver would refuse anyway is not the fault's doing.
        let exists = |ordinal| driver::device_count().is_ok_and(|count| ordinal < count);
        let mut named = call.arguments.devices().into_iter();
        if let Some(ordinal) = named.find(|&it| is_hidden(it) && exists(it)) {
            fault.may_refuse(call, &format!("device {ordinal}"), Status::INVALID_DEVICE)?;
        }
        call.proceed()
    })
}
