//! One scenario's runs: the control that it may share, the faulted run, and what follows it.

use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use shakedown_evidence::{Encounters, Evidence};
use shakedown_faults::{Effect, Fault, Injection, Schedule};
use shakedown_supervisor::Job;
use shakedown_wire::FaultId;

use super::nodes;
use super::stage::{Stage, failure, stands_in_managed};
use super::{Env, Folders, outputs};
use crate::error::Result;
use crate::gpu::Driver;
use crate::judge::record::Record;
use crate::judge::{self, NeedsSecondControl, Outcome, Texts, Trial, Verdict};
use crate::report::Report;
use crate::scenario::{FaultEntry, Scenario, Template};

const LEAST_TIMEOUT: Duration = Duration::from_secs(20);

/// Scenarios with the same set-up.
pub struct Experiment<'a> {
    pub scenarios: Vec<&'a Scenario>,
    pub driver: &'a Driver,
    pub inherited: &'a Env,
    pub keep: bool,
}

/// A control that succeeded.
pub struct Control {
    record: Record,
    /// What each fault would have hit, by scenario and fault.
    rehearsed: Vec<Vec<Encounters>>,
    /// Run only when a comparison needs it.
    second: Mutex<Option<Record>>,
}

impl Control {
    fn second(&self) -> MutexGuard<'_, Option<Record>> {
        self.second.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// What holds for all of an experiment's scenarios when their control does not succeed.
pub struct Stopped {
    verdict: Verdict,
    time: Duration,
    kept: Option<PathBuf>,
}

/// Scenarios with equal keys can share a control.
pub fn control_key(scenario: &Scenario) -> String {
    let spec = &scenario.spec;
    let start = (
        &scenario.dir,
        &scenario.variables,
        &spec.command,
        &spec.shell,
        &spec.env,
        &spec.files,
        &spec.setup,
    );
    let machine = (
        spec.ranks,
        &spec.launcher,
        &spec.devices,
        &spec.requires,
        scenario.pins_managed || stands_in_managed(spec),
    );
    let judging = (
        &spec.exit_ok,
        &spec.result,
        &spec.under_test,
        &spec.logs,
        &spec.timeout,
    );
    format!("{start:?}{machine:?}{judging:?}")
}

impl Experiment<'_> {
    pub fn control(&self) -> Result<Result<Control, Stopped>> {
        let started = Instant::now();
        let mut stage = self.stage(self.scenarios[0])?;
        let control = match stage.missing()? {
            Some(reason) => Err(Verdict::new(Outcome::Skipped, reason)),
            None => self.rehearse(&stage)?,
        };
        Ok(control.map_err(|verdict| {
            let keep = self.keep && verdict.outcome != Outcome::Skipped;
            Stopped {
                verdict: stage.excuse(verdict),
                time: started.elapsed(),
                kept: keep.then(|| stage.workspace.keep()),
            }
        }))
    }

    /// Runs the control, and counts on the side what the faults would have hit.
    fn rehearse(&self, stage: &Stage) -> Result<Result<Control, Verdict>> {
        if let Some(verdict) = stage.prepare()? {
            return Ok(Err(verdict));
        }
        let mut rehearsals: Vec<Injection> = Vec::new();
        let mut slot = |fault: &Fault| {
            let mut injection = stage.injection(fault, None)?;
            injection.effects.retain(Effect::gives_notice);
            if injection.effects.is_empty() {
                injection.schedule = Schedule::default();
            }
            let known = rehearsals.iter().position(|known| *known == injection);
            Ok(known.unwrap_or_else(|| {
                rehearsals.push(injection);
                rehearsals.len() - 1
            }))
        };
        let slots = self.scenarios.iter().map(|scenario| {
            scenario
                .spec
                .faults
                .iter()
                .map(|entry| slot(&entry.0))
                .collect()
        });
        let slots: Vec<Vec<usize>> = slots.collect::<Result<_>>()?;

        let job = Job {
            rehearsal: true,
            ..stage.launch(&stage.spec().command, rehearsals)?
        };
        let record = outputs::record(stage, nodes::run(stage.spec(), &job)?)?;
        if let Some(verdict) = judge::control(stage.spec(), &record) {
            return Ok(Err(verdict));
        }
        let encounters = |slots: Vec<usize>| {
            slots
                .into_iter()
                .map(|slot| record.evidence.faults[slot].clone())
                .collect()
        };
        let rehearsed = slots.into_iter().map(encounters).collect();
        Ok(Ok(Control {
            record,
            rehearsed,
            second: Mutex::default(),
        }))
    }

    /// Runs the program without faults, to learn what `probes` would have hit and from where.
    pub fn survey(
        &self,
        probes: impl FnOnce(&Folders) -> Vec<(Effect, bool)>,
    ) -> Result<Result<(Evidence, Folders), Box<Report>>> {
        let stage = self.stage(self.scenarios[0])?;
        let stopped = |verdict| {
            Ok(Err(Report::new(
                self.scenarios[0],
                self.driver,
                stage.excuse(verdict),
                None,
            )
            .into()))
        };
        if let Some(verdict) = stage.prepare()? {
            return stopped(verdict);
        }
        let folders = stage.workspace.folders();
        let (effects, surveyed): (Vec<_>, Vec<_>) = probes(&folders).into_iter().unzip();
        let faults = effects.into_iter().map(|effect| Injection {
            effects: vec![effect],
            schedule: Schedule::default(),
        });
        let surveyed = (0..surveyed.len())
            .filter(|&index| surveyed[index])
            .map(FaultId)
            .collect();
        let job = Job {
            rehearsal: true,
            surveyed,
            ..stage.launch(&stage.spec().command, faults.collect())?
        };
        let record = outputs::record(&stage, nodes::run(stage.spec(), &job)?)?;
        judge::control(stage.spec(), &record).map_or(Ok(Ok((record.evidence, folders))), stopped)
    }

    pub fn report_stopped(&self, index: usize, stopped: &Stopped) -> Report {
        let report = Report::new(
            self.scenarios[index],
            self.driver,
            stopped.verdict.clone(),
            None,
        );
        Report {
            seconds: stopped.time.as_secs_f64(),
            kept: stopped.kept.clone(),
            ..report
        }
    }

    pub fn faulted(&self, index: usize, control: &Control) -> Result<Report> {
        let started = Instant::now();
        let scenario = self.scenarios[index];
        let mut stage = self.stage(scenario)?;
        let report = match stage.prepare()? {
            None => self.strike(index, &stage, control)?,
            Some(verdict) => Report::new(scenario, self.driver, verdict, None),
        };
        Ok(Report {
            seconds: started.elapsed().as_secs_f64(),
            kept: self.keep.then(|| stage.workspace.keep()),
            ..report
        })
    }

    fn strike(&self, index: usize, stage: &Stage, control: &Control) -> Result<Report> {
        let spec = stage.spec();
        let injection =
            |entry: &FaultEntry| stage.injection(&entry.0, Some(&control.record.evidence));
        let injections: Vec<_> = spec.faults.iter().map(injection).collect::<Result<_>>()?;
        let mut job = stage.launch(&spec.command, injections.clone())?;
        if spec.timeout.is_none() {
            let waits: Duration = injections
                .iter()
                .flat_map(|injection| &injection.effects)
                .map(Effect::wait)
                .sum();
            job.timeout = Some((control.record.evidence.duration * 10).max(LEAST_TIMEOUT) + waits);
        }
        let faulted = outputs::record(stage, nodes::run(stage.spec(), &job)?)?;

        let env = stage.env_under(&injections);
        let expand =
            |texts: &[Template]| texts.iter().map(|text| text.expand_lossy(&env)).collect();
        let texts = Texts {
            message: expand(&spec.expect.message),
            absent: expand(&spec.expect.absent),
        };
        let trial = Trial {
            spec,
            texts: &texts,
            injections: &injections,
            rehearsed: &control.rehearsed[index],
            control: &control.record,
            faulted: &faulted,
        };
        let ask = |second: Option<&Record>| judge::faulted(&trial, second);
        let had_second = control.second().is_some();
        let (Ok(mut verdict) | Err(mut verdict)) = self.with_second_control(control, ask)?;
        if verdict.outcome == Outcome::WrongResult && had_second {
            // Both controls may have printed the same date. One from after this run cannot have.
            *control.second() = None;
            verdict = self
                .with_second_control(control, ask)?
                .unwrap_or_else(|stopped| stopped);
        }
        if verdict.outcome.is_verdict() {
            verdict.unmet = judge::unmet(&trial, &verdict);
            self.follow_up(stage, control, &mut verdict)?;
        }
        Ok(Report::new(
            self.scenarios[index],
            self.driver,
            verdict,
            Some(&faulted.evidence),
        ))
    }

    /// Runs `expect.then` and `expect.resume`.
    fn follow_up(&self, stage: &Stage, control: &Control, verdict: &mut Verdict) -> Result<()> {
        let spec = stage.spec();
        if let Some(command) = &spec.expect.then {
            let evidence = stage.run_plain(command)?;
            let last = evidence
                .lines
                .last()
                .map(|line| format!(": {}", line.text))
                .unwrap_or_default();
            verdict
                .unmet
                .extend(failure(&evidence).map(|how| format!("`{command}` then {how}{last}")));
        }
        if let Some(command) = &spec.expect.resume {
            let evidence = nodes::run(stage.spec(), &stage.launch(command, Vec::new())?)?;
            let resumed = outputs::record(stage, evidence)?;
            match self.with_second_control(control, |second| {
                judge::resumed(spec, &control.record, second, &resumed)
            })? {
                Ok(difference) => verdict.unmet.extend(difference),
                Err(stopped) => *verdict = stopped,
            }
        }
        Ok(())
    }

    /// Asks the judge, and if one control is not enough for an answer, runs a second and asks again.
    fn with_second_control<T>(
        &self,
        control: &Control,
        ask: impl Fn(Option<&Record>) -> Result<T, NeedsSecondControl>,
    ) -> Result<Result<T, Verdict>> {
        if let Ok(answer) = ask(None) {
            return Ok(Ok(answer));
        }
        let mut second = control.second();
        if second.is_none() {
            match self.rehearse(&self.stage(self.scenarios[0])?)? {
                Ok(again) => *second = Some(again.record),
                Err(verdict) => return Ok(Err(verdict)),
            }
        }
        Ok(Ok(ask(second.as_ref()).expect("two controls are enough")))
    }

    fn stage<'s>(&'s self, scenario: &'s Scenario) -> Result<Stage<'s>> {
        Stage::new(scenario, self.driver, self.inherited)
    }
}
