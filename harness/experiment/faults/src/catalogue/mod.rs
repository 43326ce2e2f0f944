//! The faults, one to a file. Each file opens with what its fault models and what it does not.
//!
//! To add a fault, copy the nearest file and add its `mod` line here. `build.rs` makes the
//! catalogue from these lines, in their order. A macro would hide the files from rustfmt.

mod read_only_dir;
mod noexec_dir;
mod disk_full;
mod small_shm;
mod no_file_locks;
mod slow_io;
mod missing_file;
mod stale_handle;
mod cache_race;
mod port_in_use;
mod no_network;
mod syscall_error;
mod missing_nvcc;
mod missing_tool;
mod host_compiler;
mod library_version;
mod illegal_instruction;
mod unknown_user;
mod host_memory;
mod resource_limit;
mod wall_time;

mod device_ordinal;
mod managed_access;
mod device_memory;
mod no_gpu;
mod driver_mismatch;
mod no_kernel_image;
mod launch_resources;
mod illegal_address;
mod gpu_busy;
mod gpu_uuid;
mod gpu_lost;
mod gpu_hang;
mod ecc_error;
mod cuda_error;

mod rank_count;
mod rank_death;
mod rank_stall;
mod mpi_transport;
mod mpi_not_gpu_aware;

use shakedown_wire::{Calls, GpuEffect};

use crate::Family::{Cuda, Errno, Exit, Xid};
use crate::FromLog::{Capture, CudaCode, Fixed};
use crate::Presence::{Default, Optional, Required};
use crate::Weight::{Ambiguous, Context, Ending, Error, Hint, Loose, Noise, Root, Symptom, Weak};
use crate::from_log::PATHS;
use crate::option::option;
use crate::words::Patterns;
use crate::{
    Candidate, Definition, Effect, Fault, Group, HealthyRun, Kind, Setting, Sign, Timing, cuda,
};

/// Every fault, the host's first.
pub fn catalogue() -> impl Iterator<Item = &'static Definition> {
    const FAULTS: &[Definition] = &include!(concat!(env!("OUT_DIR"), "/catalogue.rs"));
    FAULTS.iter()
}

pub fn find(name: &str) -> Option<&'static Definition> {
    catalogue().find(|definition| definition.name == name)
}

/// The `audit` of a fault that a healthy run gives no reason to try.
fn never(_: &HealthyRun, _: Candidate) -> Vec<Candidate> {
    Vec::new()
}

fn gpu(effect: GpuEffect) -> Vec<Effect> {
    vec![Effect::Gpu(effect)]
}

/// These driver calls give `code`, which is sticky if the real one is.
fn fail(calls: Calls, code: u32) -> Vec<Effect> {
    let sticky = cuda::by_number(code).is_some_and(|code| code.sticky);
    gpu(GpuEffect::Fail {
        calls,
        code,
        sticky,
    })
}
