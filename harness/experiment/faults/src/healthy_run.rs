//! What `audit` has seen a program do. Each fault decides from it whether it is worth trying.

use std::collections::{BTreeMap, BTreeSet};

use crate::{Candidate, Resource};

/// Paths and names are written as a scenario would write them.
#[derive(Debug)]
pub struct HealthyRun {
    /// The folders that the program wrote to, each with the bytes that it left there.
    pub folders: BTreeMap<String, u64>,
    /// The files that it overwrote or replaced, each with its number of writes.
    pub rewritten: BTreeMap<String, u64>,
    /// The other files that it left in its folder, likewise.
    pub outputs: BTreeMap<String, u64>,
    /// The executables that it started.
    pub tools: BTreeSet<String>,
    pub takes_locks: bool,
    pub looks_up_user: bool,
    /// How many ranks it has, if they wait for each other and print as they go. Otherwise 0.
    pub ranks_in_step: u32,
    /// The first few ports that it bound by number.
    pub ports: Vec<String>,
    pub uses_network: bool,
    /// A percentage of its peak allocation that holds its start-up and not its data.
    pub too_little_allocated: Option<f64>,
    /// Such a percentage of a rank's peak resident memory.
    pub too_little_resident: Option<f64>,
    /// The largest of a few sizes of `/dev/shm` that its segments did not fit in.
    pub too_little_shared_memory: Option<u64>,
    /// The resources of which it used more than a low `ulimit` allows.
    pub outgrown_limits: Vec<Resource>,
    /// Those of the home and `$TMPDIR` from which it ran or loaded code.
    pub executes_in: Vec<&'static str>,
    pub initialises_gpu: bool,
    pub opens_context: bool,
    /// It takes `$DEVICE_ORDINAL`, or opened a device that a job with fewer would lack.
    pub can_lack_a_device: bool,
    /// Its code names `CUDA_VISIBLE_DEVICES`, `nvidia-smi` or NVML's call for a card's memory.
    pub looks_at_devices_itself: bool,
    pub gives_mpi_device_pointers: bool,
    pub launches: bool,
    /// Some block had more than 32 threads.
    pub launches_large_blocks: bool,
    pub uses_managed_memory: bool,
    /// The largest power of two that its device memory did not fit in.
    pub too_little_device_memory: Option<u64>,
    /// The number of the launch that is two thirds through a rank's work, counted from 1.
    pub late_launch: u64,
    /// The number of the call that is as far through a rank's launches and copies.
    pub late_work: u64,
}

impl HealthyRun {
    /// Tries a fault of the GPU's work from the first call, which is start-up code, and again from
    /// the `nth`, which is in the time loop.
    pub(crate) fn early_and_late(&self, fault: Candidate, nth: u64) -> Vec<Candidate> {
        let late = fault.with("nth", nth).when(self.launches && nth > 1);
        [fault.when(self.launches), late].concat()
    }
}
