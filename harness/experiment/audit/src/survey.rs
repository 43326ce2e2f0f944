//! A healthy run in which effects are only rehearsed, so that each counts what it would have hit.

use std::path::Path;

use shakedown_evidence::{Encounters, Run, Site};
use shakedown_faults::Effect;
use shakedown_run::{Folders, IfHealthy, Runner};
use shakedown_scenario::Scenario;
use shakedown_wire::{Calls, GpuEffect};

/// Every survey rehearses this, to find the call sites of the driver.
pub const DRIVER_CALLS: Effect = Effect::Gpu(GpuEffect::Fail {
    calls: Calls::Any,
    code: 999,
    sticky: false,
});

/// An effect to rehearse, and whether to list the call sites that it would have hit.
pub type Probe = (Effect, bool);

pub struct Survey {
    pub run: Run,
    pub folders: Folders,
    probes: Vec<Probe>,
}

impl Survey {
    pub fn take(
        runner: &Runner,
        healthy: &Scenario,
        probes: fn(&Folders) -> Vec<Probe>,
    ) -> IfHealthy<Self> {
        let all = |folders: &Folders| [vec![(DRIVER_CALLS, true)], probes(folders)].concat();
        Ok(runner.survey(healthy, all)?.map(|(run, folders)| Self {
            probes: all(&folders),
            run,
            folders,
        }))
    }

    pub fn caveat(&self) -> Option<String> {
        let is_idle = self.run.trace.gpu_work.launches == 0;
        match self.run.trace.gaps.first().map(|gap| &gap.what) {
            Some(gap) => Some(format!("the healthy run met what shakedown lacks ({gap})")),
            None => is_idle.then(|| "the healthy run launched no kernel".into()),
        }
    }

    pub fn would_hit(&self, effect: &Effect) -> bool {
        self.encounters(effect).hits > 0
    }

    pub fn sites(&self, effect: &Effect) -> &[Site] {
        &self.encounters(effect).sites
    }

    fn encounters(&self, effect: &Effect) -> &Encounters {
        let index = self.probes.iter().position(|(it, _)| it == effect);
        &self.run.trace.faults[index.expect("the effect was among the probes")]
    }
}

/// The effect by which a survey sees one kind of system call in a folder.
pub fn file_call(call: &str, folder: &Path, loses_data: bool) -> Effect {
    Effect::FailSyscall {
        call: call.into(),
        errno: libc::EIO,
        path: Some(folder.into()),
        loses_data,
    }
}
