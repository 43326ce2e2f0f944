//! One layer for each kind of [`GpuEffect`]. Each file opens with what it models.
//!
//! None of them does anything to a device: they refuse calls, drop them, or change answers.

mod block_size;
mod devices;
mod fail;
mod free_memory;
mod hang;
mod kernel_failure;
mod mpi;
mod old_driver;
mod sticky;
mod taken;
mod uuid;

use shakedown_cuda::Status;
use shakedown_wire::{GpuEffect, Plan};

use crate::fault::FaultHandle;
use crate::layer::Layer;
use crate::managed::Managed;

/// Outermost first.
pub fn layers(plan: &Plan) -> Vec<Box<dyn Layer>> {
    let mut layers: Vec<Box<dyn Layer>> = Vec::new();
    let fenced = plan.effects.iter().find_map(|(id, effect)| match effect {
        GpuEffect::NoConcurrentManaged { signal } => Some((FaultHandle(*id), *signal)),
        _ => None,
    });
    for (id, effect) in plan.effects.iter().cloned() {
        let fault = FaultHandle(id);
        layers.push(match effect {
            GpuEffect::Fail {
                calls,
                code,
                sticky,
            } => Box::new(fail::Fail::new(fault, calls, Status(code), sticky)),
            GpuEffect::AbsentDevice { ordinal } => Box::new(devices::Absent { fault, ordinal }),
            GpuEffect::RefuseDevices { ordinals } => Box::new(devices::Refused { fault, ordinals }),
            GpuEffect::VisibleDevices { count } => {
                let count = i32::try_from(count).unwrap_or(i32::MAX);
                Box::new(devices::Visible { fault, count })
            }
            GpuEffect::FreeMemory { bytes } => {
                let fence = fenced.map(|(fault, _)| fault);
                Box::new(free_memory::FreeMemory::new(fault, bytes, fence))
            }
            GpuEffect::DriverVersion { version } => {
                Box::new(old_driver::OldDriver { fault, version })
            }
            GpuEffect::MaxThreads { per_block } => {
                let most = i32::try_from(per_block).unwrap_or(i32::MAX);
                Box::new(block_size::BlockSize { fault, most })
            }
            GpuEffect::KernelFails { kernel, code } => Box::new(
                kernel_failure::KernelFailure::new(fault, kernel, Status(code)),
            ),
            GpuEffect::Hang { watchdog } => Box::new(hang::Hang::new(fault, watchdog)),
            GpuEffect::CardTaken { card } => {
                let card = card.or((!plan.rehearsal).then_some(0));
                Box::new(taken::Taken { fault, card })
            }
            GpuEffect::NamedByUuid => Box::new(uuid::NamedByUuid(fault)),
            GpuEffect::MpiOnHostOnly => Box::new(mpi::HostOnly::new(fault)),
            GpuEffect::NoConcurrentManaged { .. } => continue,
        });
    }
    // It is innermost, since it stands in for a part of the driver.
    if fenced.is_some() || plan.stand_in_managed {
        layers.push(Box::new(Managed::new(fenced, plan.rehearsal)));
    }
    layers
}
