//! Faults of the GPU and its driver. All are given at the driver's interface: none touches a card.

pub mod start;
pub mod work;

use shakedown_wire::{Calls, GpuEffect};

use crate::{Effect, cuda};

fn gpu(effect: GpuEffect) -> Vec<Effect> {
    vec![Effect::Gpu(effect)]
}

fn fail(calls: Calls, code: u32) -> Vec<Effect> {
    let sticky = cuda::by_number(code).is_some_and(|code| code.sticky);
    gpu(GpuEffect::Fail {
        calls,
        code,
        sticky,
    })
}
