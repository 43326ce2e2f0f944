//! The process-wide state that `cuInit` sets up.

use std::sync::OnceLock;

pub use shakedown_cuda::machine::VERSION;
use shakedown_cuda::{Result, Status};

use crate::config::Config;
use crate::device::Device;
use crate::{host, report};

static DEVICES: OnceLock<Result<Vec<Device>>> = OnceLock::new();

pub fn initialise() -> Result {
    let devices = DEVICES.get_or_init(|| {
        let config = Config::from_environment().map_err(|problem| {
            report::cannot_run(problem);
            Status::INVALID_VALUE
        })?;
        if config.visible.is_empty() {
            return Err(Status::NO_DEVICE);
        }
        if config.repeats_a_device() {
            return Err(Status::INVALID_DEVICE);
        }
        host::watch_forks();
        let device = |(ordinal, &index)| Device::new(ordinal, index, config.machine);
        Ok((0..).zip(&config.visible).map(device).collect())
    });
    devices.as_ref().map_err(|&status| status)?;
    self::devices().map(drop)
}

/// As with NVIDIA's driver, the child of a process that has called `cuInit` cannot use CUDA.
pub fn devices() -> Result<&'static [Device]> {
    match DEVICES.get() {
        Some(Ok(devices)) if !host::is_forked_child() => Ok(devices),
        _ => Err(Status::NOT_INITIALIZED),
    }
}

pub fn device(ordinal: i32) -> Result<&'static Device> {
    devices()?
        .get(ordinal as usize)
        .ok_or(Status::INVALID_DEVICE)
}
