//! The part of the virtual machine that a process is given.

use std::env;
use std::sync::LazyLock;

use shakedown_cuda::machine::{Machine, VISIBLE_DEVICES, visible};
use shakedown_wire::{Plan, Request, ask};

pub struct Config {
    pub machine: Machine,
    /// The index in the machine of the device behind each ordinal.
    pub visible: Vec<u32>,
}

impl Config {
    pub fn from_environment() -> Result<Self, String> {
        let machine = Machine::from_environment()?;
        let list = env::var_os(VISIBLE_DEVICES).map(|it| it.to_string_lossy().into_owned());
        let visible = visible(list.as_deref(), machine.devices, machine.mig);
        Ok(Self { machine, visible })
    }

    /// Naming a device twice makes the driver refuse to start.
    pub fn repeats_a_device(&self) -> bool {
        (1..self.visible.len()).any(|at| self.visible[..at].contains(&self.visible[at]))
    }
}

/// Whether device code without PTX loads, with kernels that do nothing. Only the supervisor can
/// say so: a job script could set a variable, and the judge would then take garbage for results.
pub fn skips_kernels() -> bool {
    static SKIPS: LazyLock<bool> =
        LazyLock::new(|| ask::<Plan>(&Request::Plan).is_some_and(|plan| plan.skips_kernels));
    *SKIPS
}
