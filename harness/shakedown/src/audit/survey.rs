//! What a healthy run did, learnt by rehearsing faults: each counts what it would have hit.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use shakedown_evidence::{Encounters, Evidence, Process, Role};
use shakedown_faults::{Effect, MemoryMeasure};
use shakedown_wire::{Calls, GpuEffect};

use super::sweep::FILE_CALLS;
use crate::error::Result;
use crate::report::Report;
use crate::run::{Folders, Runner};
use crate::scenario::Scenario;

/// The block size above which `launch-resources` strikes by default.
const SMALL_BLOCK: u32 = 32;

/// The device's memory is rehearsed at each of these powers of two, which brackets its peak.
const DEVICE_MEMORY_STEPS: std::ops::Range<u32> = 0..40;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Probe {
    HostMemory(bool),
    Locks,
    UserName,
    DriverCalls,
    LargeBlocks,
    ManagedAccess,
    DeviceMemory(u32),
    /// A call, in the Nth of the run's folders.
    FileCall(&'static str, usize),
}

pub struct Survey {
    pub(super) evidence: Evidence,
    pub(super) folders: Folders,
    probes: HashMap<Probe, usize>,
}

impl Survey {
    /// With `for_sweep` it also finds the call sites of file operations. A report says why there
    /// was no healthy run.
    pub fn take(
        runner: &Runner,
        healthy: &Scenario,
        for_sweep: bool,
    ) -> Result<Result<Self, Box<Report>>> {
        let mut probes = vec![Probe::DriverCalls];
        if for_sweep {
            probes.extend((0..3).flat_map(|folder| {
                FILE_CALLS
                    .iter()
                    .map(move |call| Probe::FileCall(call.name, folder))
            }));
        } else {
            probes.extend([
                Probe::HostMemory(false),
                Probe::HostMemory(true),
                Probe::Locks,
                Probe::UserName,
                Probe::LargeBlocks,
                Probe::ManagedAccess,
            ]);
            probes.extend(DEVICE_MEMORY_STEPS.map(Probe::DeviceMemory));
        }
        let rehearsals = |folders: &Folders| {
            let wants_sites = |probe| matches!(probe, Probe::DriverCalls | Probe::FileCall(..));
            probes
                .iter()
                .map(|&probe| (probe.effect(folders), wants_sites(probe)))
                .collect()
        };
        let surveyed = runner.survey(healthy, rehearsals)?;
        Ok(surveyed.map(|(evidence, folders)| Self {
            evidence,
            folders,
            probes: probes.into_iter().zip(0..).collect(),
        }))
    }

    /// The files outside the run's folders that it changed, and that a fault could damage.
    pub fn writes_outside(&self) -> Vec<&str> {
        let is_harmless = |path: &Path| {
            [&*self.folders.root, Path::new("/dev"), Path::new("/proc"), Path::new("/sys")].iter().any(|own| path.starts_with(own))
                || path.iter().any(|name| name == "__pycache__")
                // A pipe's or a memfd's descriptor has no path.
                || !path.is_absolute()
                || path.to_string_lossy().starts_with("/memfd:")
        };
        self.evidence
            .changes
            .keys()
            .map(String::as_str)
            .filter(|path| !is_harmless(Path::new(path)))
            .collect()
    }

    pub(super) fn met(&self, probe: Probe) -> Option<&Encounters> {
        self.evidence
            .faults
            .get(*self.probes.get(&probe)?)
            .filter(|met| met.hits > 0)
    }

    pub(super) fn made_driver_call(&self, prefix: &str) -> bool {
        self.met(Probe::DriverCalls)
            .is_some_and(|met| met.sites.iter().any(|site| site.call.starts_with(prefix)))
    }

    /// The largest power of two that its device memory did not fit in.
    pub(super) fn too_little_device_memory(&self) -> Option<u64> {
        DEVICE_MEMORY_STEPS
            .rev()
            .find(|&step| self.met(Probe::DeviceMemory(step)).is_some())
            .map(|step| 1 << step)
    }

    /// The tools that the program starts itself, or through a shell.
    pub(super) fn tools(&self) -> BTreeSet<&str> {
        let by_id: HashMap<_, _> = self
            .evidence
            .processes
            .iter()
            .map(|process| (process.id, process))
            .collect();
        let parent = |process: &&Process| by_id.get(&process.parent?).copied();
        let is_direct = |process: &&Process| {
            let mut ancestors = std::iter::successors(parent(process), parent);
            ancestors
                .find(|ancestor| !ancestor.shell)
                .is_some_and(|starter| starter.role == Role::Program)
        };
        let helpers = self
            .evidence
            .processes
            .iter()
            .filter(|process| process.role == Role::Helper && !process.shell);
        // A job script's own nvcc counts as the program, and compute nodes may lack it all the same.
        let nvcc = self
            .evidence
            .processes
            .iter()
            .filter(|process| process.name == "nvcc");
        helpers
            .filter(is_direct)
            .chain(nvcc)
            .map(|process| process.name.as_str())
            .collect()
    }
}

impl Probe {
    fn effect(self, folders: &Folders) -> Effect {
        match self {
            Self::HostMemory(resident) => {
                let measure = if resident {
                    MemoryMeasure::ResidentPerRank
                } else {
                    MemoryMeasure::Allocated
                };
                Effect::MemoryLimit {
                    bytes: u64::MAX,
                    measure,
                }
            }
            Self::Locks => Effect::NoLocks { path: "/".into() },
            Self::UserName => Effect::UnknownUser,
            Self::DriverCalls => Effect::Gpu(GpuEffect::Fail {
                calls: Calls::Any,
                code: 999,
                sticky: false,
            }),
            Self::LargeBlocks => Effect::Gpu(GpuEffect::MaxThreads {
                per_block: SMALL_BLOCK,
            }),
            Self::ManagedAccess => Effect::Gpu(GpuEffect::NoConcurrentManaged {
                signal: nix::libc::SIGBUS,
            }),
            Self::DeviceMemory(step) => Effect::Gpu(GpuEffect::FreeMemory { bytes: 1 << step }),
            Self::FileCall(call, folder) => Effect::FailSyscall {
                call: call.into(),
                errno: nix::libc::EIO,
                path: Some(folders.named[folder].1.clone()),
                loses_data: FILE_CALLS
                    .iter()
                    .any(|known| known.name == call && known.loses_data),
            },
        }
    }
}
