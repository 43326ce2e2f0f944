//! The part of the virtual machine that a process is given.

use std::env;

use shakedown_cuda::machine::{Machine, VISIBLE_DEVICES, visible};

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
