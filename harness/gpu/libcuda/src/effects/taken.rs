//! One card is in exclusive mode, and another process has it.

use shakedown_cuda::{Kind, Signature, Status};

use crate::driver;
use crate::fault::FaultHandle;
use crate::layer::{Hook, Layer, hook, hooks};

const COMPUTE_MODE: u32 = 20;
const EXCLUSIVE_PROCESS: i32 = 3;

pub struct Taken {
    pub fault: FaultHandle,
    /// `None` stands for every card.
    pub card: Option<u32>,
}

impl Layer for Taken {
    fn hook(&'static self, signature: &Signature) -> Option<Hook> {
        if signature.kind == Kind::OpenContext {
            return hook(|call| {
                let mut named = call.arguments.devices().into_iter();
                if let Some(device) = named.find(|&it| self.covers(it)) {
                    let object = format!("device {device}");
                    (self.fault).may_refuse(call, &object, Status::DEVICE_UNAVAILABLE)?;
                }
                call.proceed()
            });
        }
        hooks!(signature, |call| {
            cuDeviceGetAttribute: { pi, attrib, dev } => {
                call.proceed()?;
                if attrib == COMPUTE_MODE && self.covers(dev) && self.fault.is_active() {
                    pi.set(EXCLUSIVE_PROCESS)?;
                    self.fault.notice(call, &format!("exclusive mode on device {dev}"));
                }
                Ok(())
            },
        })
    }
}

impl Taken {
    fn covers(&self, device: i32) -> bool {
        // What the driver would refuse anyway is not the fault's doing.
        driver::device_count().is_ok_and(|count| (0..count).contains(&device))
            && self.card.is_none_or(|card| card == driver::card_of(device))
    }
}
