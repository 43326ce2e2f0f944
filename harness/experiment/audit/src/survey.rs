//! What a healthy run did, learnt by rehearsing faults: each counts what it would have hit.

use std::collections::{BTreeSet, HashMap};

use shakedown_evidence::tools::{Tool, tool};
use shakedown_evidence::{Encounters, Process, Role, Run};
use shakedown_faults::{Effect, MemoryMeasure};
use shakedown_run::{Folders, Judged, Result, Runner};
use shakedown_scenario::Scenario;
use shakedown_wire::{Calls, GpuEffect};

use crate::sweep::FILE_CALLS;

/// The block size above which `launch-resources` strikes by default.
const SMALL_BLOCK: u32 = 32;

/// The device's memory is rehearsed at each of these powers of two, which brackets its peak.
const DEVICE_MEMORY_STEPS: std::ops::Range<u32> = 0..40;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Probe {
    /// It has the writes to each file counted.
    Writes,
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
    pub(crate) run: Run,
    pub(crate) folders: Folders,
    probes: HashMap<Probe, usize>,
}

impl Survey {
    /// With `for_sweep` it also finds the call sites of file operations. A verdict says why there
    /// was no healthy run.
    pub fn take(
        runner: &Runner,
        healthy: &Scenario,
        for_sweep: bool,
    ) -> Result<Result<Self, Box<Judged>>> {
        let mut probes = vec![Probe::DriverCalls];
        if for_sweep {
            probes.extend((0..3).flat_map(|folder| {
                FILE_CALLS
                    .iter()
                    .map(move |call| Probe::FileCall(call.name, folder))
            }));
        } else {
            probes.extend([
                Probe::Writes,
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
        Ok(surveyed.map(|(run, folders)| Self {
            run,
            folders,
            probes: probes.into_iter().zip(0..).collect(),
        }))
    }

    /// Why the run cannot show how the program meets a GPU's faults, if it cannot.
    pub fn caveat(&self) -> Option<String> {
        let trace = &self.run.trace;
        let lack = trace
            .gaps
            .first()
            .map(|gap| format!("the healthy run met what shakedown lacks ({})", gap.what));
        lack.or_else(|| {
            (trace.gpu_work.launches == 0).then(|| "the healthy run launched no kernel".into())
        })
    }

    pub(crate) fn met(&self, probe: Probe) -> Option<&Encounters> {
        self.run
            .trace
            .faults
            .get(*self.probes.get(&probe)?)
            .filter(|met| met.hits > 0)
    }

    pub(crate) fn made_driver_call(&self, prefix: &str) -> bool {
        self.met(Probe::DriverCalls)
            .is_some_and(|met| met.sites.iter().any(|site| site.call.starts_with(prefix)))
    }

    /// The largest power of two that its device memory did not fit in.
    pub(crate) fn too_little_device_memory(&self) -> Option<u64> {
        DEVICE_MEMORY_STEPS
            .rev()
            .find(|&step| self.met(Probe::DeviceMemory(step)).is_some())
            .map(|step| 1 << step)
    }

    /// The tools that the program starts itself, or through a shell.
    pub(crate) fn tools(&self) -> BTreeSet<&str> {
        let trace = &self.run.trace;
        let parent = |process: &&Process| trace.process(process.parent?);
        let is_direct = |process: &&Process| {
            let mut ancestors = std::iter::successors(parent(process), parent);
            let starter = ancestors.find(|ancestor| !ancestor.shell);
            let is_compiler = |it: &Process| tool(&it.name) == Some(Tool::Compiler);
            starter.is_some_and(|it| {
                it.role == Role::Program && it.name != process.name && !is_compiler(it)
            })
        };
        // A job script's own nvcc is none of the program's, and compute nodes may lack it all the same.
        let tools = trace
            .processes
            .iter()
            .filter(|it| !it.shell && is_direct(it) || it.name == "nvcc");
        tools.map(|process| process.name.as_str()).collect()
    }
}

impl Probe {
    fn effect(self, folders: &Folders) -> Effect {
        match self {
            Self::Writes => Self::FileCall("write", 0).effect(folders),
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
