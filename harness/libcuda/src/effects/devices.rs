//! Devices that are not there.
//!
//! NVIDIA's runtime checks an ordinal against the count by itself, so a program that uses it
//! may be refused with no hit, after the notice alone.

use shakedown_cuda::{Result, Status};

use crate::abi::Call;
use crate::driver;
use crate::fault::Fault;
use crate::layer::{Hook, Layer, hook};
use crate::symbol::Symbol;

/// The program was given an ordinal that the driver itself refuses.
pub struct Absent {
    pub fault: Fault,
    pub ordinal: i32,
}

impl Layer for Absent {
    fn hook(&'static self, symbol: Symbol) -> Option<Hook> {
        if symbol.name == "cuDeviceGetCount" {
            return hook(|call| report_count(self.fault, call, i32::MAX));
        }
        symbol.device_arguments().first()?;
        hook(|call| {
            let status = call.proceed();
            if status == Err(Status::INVALID_DEVICE) && ordinals(call).any(|it| it == self.ordinal)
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
    pub fault: Fault,
    pub ordinals: Vec<i32>,
}

impl Layer for Refused {
    fn hook(&'static self, symbol: Symbol) -> Option<Hook> {
        symbol.opens_context().then_some(())?;
        refuse(self.fault, symbol, |ordinal| {
            self.ordinals.contains(&ordinal)
        })
    }
}

/// Only the first devices are counted.
pub struct Visible {
    pub fault: Fault,
    pub count: i32,
}

impl Layer for Visible {
    fn hook(&'static self, symbol: Symbol) -> Option<Hook> {
        match symbol.name {
            "cuInit" if self.count == 0 => hook(|call| {
                self.fault
                    .may_refuse(call, "the driver", Status::NO_DEVICE)?;
                call.proceed()
            }),
            "cuDeviceGetCount" => hook(|call| report_count(self.fault, call, self.count)),
            _ => refuse(self.fault, symbol, |ordinal| ordinal >= self.count),
        }
    }
}

fn ordinals(call: &Call) -> impl Iterator<Item = i32> {
    call.symbol
        .device_arguments()
        .iter()
        .map(|&index| call.int(index))
}

fn report_count(fault: Fault, call: &mut Call, most: i32) -> Result {
    call.proceed()?;
    if fault.is_active() {
        // SAFETY: the argument is `int *count`.
        let count = unsafe { call.pointer::<i32>(0) };
        let visible = count.get()?.min(most);
        count.set(visible)?;
        fault.notice(call, &format!("a count of {visible}"));
    }
    Ok(())
}

fn refuse(
    fault: Fault,
    symbol: Symbol,
    is_hidden: impl Fn(i32) -> bool + Send + Sync + 'static,
) -> Option<Hook> {
    symbol.device_arguments().first()?;
    hook(move |call| {
        // What the driver would refuse anyway is not the fault's doing.
        let exists = |ordinal| driver::device_count().is_ok_and(|count| ordinal < count);
        if let Some(ordinal) = ordinals(call).find(|&it| is_hidden(it) && exists(it)) {
            fault.may_refuse(call, &format!("device {ordinal}"), Status::INVALID_DEVICE)?;
        }
        call.proceed()
    })
}
