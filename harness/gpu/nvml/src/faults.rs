//! What the run's faults look like to NVML.
//!
//! A question that is refused is a hit, and one that gets another answer is a notice.

use shakedown_cuda::Status;
use shakedown_wire::{Calls, Event, FaultId, GpuEffect, Plan, Request, ask, tell};

#[derive(Default)]
pub struct Faults {
    pub no_driver: Vec<Fault>,
    pub lost: Vec<Fault>,
    pub bad_memory: Vec<Fault>,
    pub taken: Vec<(Fault, u32)>,
    pub named_by_uuid: Vec<Fault>,
    pub absent_ordinal: Vec<(Fault, i32)>,
    pub visible_devices: Vec<(Fault, u32)>,
    pub free_bytes: Vec<(Fault, u64)>,
    pub version: Vec<(Fault, i32)>,
}

impl Faults {
    /// With no supervisor there are none.
    #[deny(clippy::wildcard_enum_match_arm)]
    pub fn of_this_process() -> Self {
        let mut faults = Self::default();
        for (id, effect) in ask::<Plan>(&Request::Plan).unwrap_or_default().effects {
            let fault = Fault(id);
            match effect {
                GpuEffect::Fail { calls, code, .. } => match calls {
                    Calls::Init => faults.no_driver.push(fault),
                    Calls::Work if Status(code) == Status::ECC_UNCORRECTABLE => {
                        faults.bad_memory.push(fault);
                    }
                    Calls::Work => faults.lost.push(fault),
                    Calls::LoadCode | Calls::Any | Calls::Named(_) => {}
                },
                GpuEffect::AbsentDevice { ordinal } => faults.absent_ordinal.push((fault, ordinal)),
                GpuEffect::VisibleDevices { count } => faults.visible_devices.push((fault, count)),
                GpuEffect::FreeMemory { bytes } => faults.free_bytes.push((fault, bytes)),
                GpuEffect::DriverVersion { version } => faults.version.push((fault, version)),
                GpuEffect::CardTaken { card } => faults.taken.push((fault, card.unwrap_or(0))),
                GpuEffect::NamedByUuid => faults.named_by_uuid.push(fault),
                // These show only in a context's work.
                GpuEffect::RefuseDevices { .. }
                | GpuEffect::MpiOnHostOnly
                | GpuEffect::NoConcurrentManaged { .. }
                | GpuEffect::MaxThreads { .. }
                | GpuEffect::KernelFails { .. }
                | GpuEffect::Hang { .. } => {}
            }
        }
        faults
    }
}

#[derive(Clone, Copy)]
pub struct Fault(FaultId);

impl Fault {
    pub fn is_active(self) -> bool {
        ask(&Request::Active { fault: self.0 }).unwrap_or(false)
    }

    pub fn has_happened(self) -> bool {
        ask(&Request::Happened { fault: self.0 }).unwrap_or(false)
    }

    pub fn strikes(self, call: &str, object: String) -> bool {
        let (fault, call) = (self.0, call.into());
        ask(&Request::Strike {
            fault,
            call,
            object,
        })
        .unwrap_or(false)
    }

    pub fn hit(self, call: &str, object: String) {
        let (fault, call) = (self.0, call.into());
        tell(Event::Hit {
            fault,
            call,
            object,
        });
    }

    pub fn notice(self, call: &str, object: String) {
        let (fault, call) = (self.0, call.into());
        tell(Event::Notice {
            fault,
            call,
            object,
        });
    }
}

/// Lowers `value` to the limit of each active fault, and gives notice of those that changed it.
pub fn limited<T: Copy + Ord>(
    mut value: T,
    limits: &[(Fault, T)],
    call: &str,
    describe: impl Fn(T) -> String,
) -> T {
    for &(fault, limit) in limits {
        if limit < value && fault.is_active() {
            value = limit;
            fault.notice(call, describe(value));
        }
    }
    value
}
