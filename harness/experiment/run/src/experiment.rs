//! One scenario's runs: the control that it may share, the faulted run, and what follows it.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use shakedown_evidence::{Obstacle, Outcome, Run, Trial};
use shakedown_faults::{Effect, Fault, Injection, Schedule};
use shakedown_judge::{self as judge, Pending, Verdict};
use shakedown_scenario::{CommandLine, FaultEntry, Scenario};
use shakedown_supervisor::Job;
use shakedown_wire::FaultId;

use crate::error::{Context, Result};
use crate::gpu::Driver;
use crate::outputs::gather;
use crate::rounds::Rounds;
use crate::stage::Stage;
use crate::trial::{expectation, trial};
use crate::workspace::Folders;
use crate::{Env, hints, nodes, program, rival};

const LEAST_TIMEOUT: Duration = Duration::from_secs(20);

/// Scenarios with the same set-up.
pub struct Experiment<'a> {
    pub scenarios: Vec<&'a Scenario>,
    pub driver: &'a Driver,
    pub inherited: &'a Env,
    pub keep: bool,
}

/// A scenario's evidence, and what the judge made of it.
pub struct Judged {
    pub trial: Trial,
    pub verdict: Verdict,
}

/// A control that succeeded.
pub struct Control {
    run: Arc<Run>,
    /// How often each fault would have hit, by scenario and fault.
    rehearsed: Vec<Vec<u64>>,
    /// Further controls and restarts are run only when the judge asks for them.
    more: Mutex<Vec<Arc<Run>>>,
    restarts: Mutex<Vec<Arc<Run>>>,
}

/// A run, or why there could be none.
type Attempt<T> = Result<Result<T, Obstacle>>;

/// Scenarios with equal keys can share a control.
pub fn control_key(scenario: &Scenario) -> String {
    let spec = &scenario.spec;
    let start = (
        &scenario.dir,
        &scenario.variables,
        &spec.command,
        &spec.shell,
        &spec.env,
        &spec.dir,
        &spec.writable,
        &spec.files,
        &spec.setup,
    );
    let machine = (
        spec.ranks,
        &spec.launcher,
        &spec.devices,
        spec.kernels,
        &spec.requires,
        scenario.pins_managed_memory(),
    );
    let judging = (
        &spec.exit_ok,
        &spec.result,
        &spec.under_test,
        &spec.logs,
        &spec.timeout,
        spec.raises.is_empty(),
    );
    format!("{start:?}{machine:?}{judging:?}")
}

impl Experiment<'_> {
    /// If the control does not succeed, that decides all the scenarios.
    pub fn control(&self) -> Result<Result<Control, Vec<Judged>>> {
        let started = Instant::now();
        let mut stage = self.stage(self.scenarios[0])?;
        let attempt = match stage.missing()? {
            Some(reason) => Err(Obstacle::new(Outcome::Skipped, reason)),
            None => self.rehearse(&stage)?,
        };
        let attempt = match attempt {
            Ok((run, rehearsed)) if self.unhealthy(&run).is_none() => {
                let (more, restarts) = Default::default();
                return Ok(Ok(Control {
                    run: run.into(),
                    rehearsed,
                    more,
                    restarts,
                }));
            }
            attempt => attempt.map(|(run, _)| self.failed(run, &stage)),
        };
        let is_skipped = matches!(&attempt, Err(it) if it.outcome == Outcome::Skipped);
        let kept = (self.keep && !is_skipped).then(|| stage.workspace.keep());
        let stopped = self.scenarios.iter().map(|scenario| {
            let mut judged = Judged::without_a_run(scenario, self.driver, attempt.clone());
            judged.trial.subject.seconds = started.elapsed().as_secs_f64();
            judged.trial.subject.kept = kept.clone();
            judged
        });
        Ok(Err(stopped.collect()))
    }

    /// The outcome that the judge gives a control which cannot serve.
    fn unhealthy(&self, run: &Run) -> Option<Outcome> {
        judge::control(&expectation(self.scenarios[0], &Env::new()), run).map(|it| it.outcome)
    }

    /// A control that has failed, with hints at why, unless the harness is to blame.
    fn failed(&self, mut run: Run, stage: &Stage) -> Arc<Run> {
        if self.unhealthy(&run) == Some(Outcome::ControlFailed) {
            hints::add(
                &mut run.trace,
                stage.scenario,
                &stage.workspace,
                self.driver,
            );
        }
        run.into()
    }

    /// Runs a control, and counts on the side what the faults would have hit.
    fn rehearse(&self, stage: &Stage) -> Attempt<(Run, Vec<Vec<u64>>)> {
        if let Some(obstacle) = stage.prepare()? {
            return Ok(Err(obstacle));
        }
        let mut rehearsals: Vec<Injection> = Vec::new();
        let mut slot = |fault: &Fault| {
            let mut injection = stage.injection(fault, None)?;
            injection.effects.retain(|it| it.traits().gives_notice);
            if injection.effects.is_empty() {
                injection.schedule = Schedule::default();
            }
            let known = rehearsals.iter().position(|known| *known == injection);
            Ok(known.unwrap_or_else(|| {
                rehearsals.push(injection);
                rehearsals.len() - 1
            }))
        };
        let faults = self.scenarios.iter().map(|scenario| &scenario.spec.faults);
        let slots = faults.map(|faults| faults.iter().map(|entry| slot(&entry.0)).collect());
        let slots: Vec<Vec<usize>> = slots.collect::<Result<_>>()?;
        let job = Job {
            rehearsal: true,
            ..stage.launch(&stage.spec().command, rehearsals)?
        };
        let run = run(stage, &job)?;
        let hits_in = |slot: usize| run.trace.faults[slot].hits;
        let hits = |slots: Vec<usize>| slots.into_iter().map(hits_in).collect();
        let rehearsed = slots.into_iter().map(hits).collect();
        Ok(Ok((run, rehearsed)))
    }

    /// Runs the program without faults, to learn what `effects` would have hit and from where.
    pub fn survey(
        &self,
        effects: impl FnOnce(&Folders) -> Vec<(Effect, bool)>,
    ) -> Result<Result<(Run, Folders), Box<Judged>>> {
        let stage = self.stage(self.scenarios[0])?;
        let stopped = |control| {
            Ok(Err(Judged::without_a_run(
                stage.scenario,
                self.driver,
                control,
            )
            .into()))
        };
        if let Some(obstacle) = stage.prepare()? {
            return stopped(Err(obstacle));
        }
        let folders = stage.workspace.folders();
        let (effects, surveyed): (Vec<_>, Vec<_>) = effects(&folders).into_iter().unzip();
        let faults = effects.into_iter().map(|effect| Injection {
            effects: vec![effect],
            schedule: Schedule::default(),
        });
        let surveyed = (0..surveyed.len()).filter(|&index| surveyed[index]);
        let job = Job {
            rehearsal: true,
            surveyed: surveyed.map(FaultId).collect(),
            ..stage.launch(&stage.spec().command, faults.collect())?
        };
        match run(&stage, &job)? {
            run if self.unhealthy(&run).is_none() => Ok(Ok((run, folders))),
            run => stopped(Ok(self.failed(run, &stage))),
        }
    }

    /// Makes the faulted runs, of which only a race has several, and gives the worst verdict.
    pub fn faulted(&self, index: usize, control: &Control) -> Result<Judged> {
        let (started, mut rounds) = (Instant::now(), Rounds::default());
        let mut worst = self.round(index, control, &mut rounds)?;
        while rounds.go_on_after(worst.verdict.outcome) {
            worst = rival::worse(worst, self.round(index, control, &mut rounds)?);
        }
        worst.trial.subject.seconds = started.elapsed().as_secs_f64();
        Ok(worst)
    }

    /// Makes a faulted run, and then whichever runs the judge asks for.
    fn round(&self, index: usize, control: &Control, rounds: &mut Rounds) -> Result<Judged> {
        let prepare = || -> Result<_> {
            let stage = self.stage(self.scenarios[index])?;
            let mut trial = trial(stage.scenario, self.driver);
            trial.runs.controls.push(control.run.clone());
            trial.obstacle = stage.prepare()?;
            let job = faulted_job(&stage, control, &control.rehearsed[index], &mut trial)?;
            Ok((stage, trial, job))
        };
        let (stage, mut trial, mut job) = prepare()?;
        if trial.obstacle.is_some() {
            return self.conclude(stage, trial, control);
        }
        rounds.plan(&mut job);
        let is_alone = control.run.trace.ranks().len() < 2;
        let (trace, second) = if is_alone && rival::races(&mut job).next().is_some() {
            let (rival, mut rival_trial, rival_job) = prepare()?;
            let [first, second] = rival::run_both((&stage, &mut job), (&rival, rival_job))?;
            rival_trial.runs.faulted = Some(gather(&rival, second)?.into());
            (first, Some((rival, rival_trial)))
        } else {
            (nodes::run(stage.spec(), &job)?, None)
        };
        trial.runs.faulted = Some(gather(&stage, trace)?.into());
        let doubt = rounds.review(&stage, &mut job)?;
        let conclude = |stage, mut trial: Trial| {
            trial.expectation.caveat = trial.expectation.caveat.or(doubt.clone());
            self.conclude(stage, trial, control)
        };
        let first = conclude(stage, trial)?;
        Ok(match second {
            Some((rival, trial)) => rival::worse(first, conclude(rival, trial)?),
            None => first,
        })
    }

    fn conclude(&self, mut stage: Stage, mut trial: Trial, control: &Control) -> Result<Judged> {
        let scenario = stage.scenario;
        let verdict = loop {
            match judge::judge(&trial) {
                Ok(verdict) => break verdict,
                Err(pending) => {
                    trial.obstacle = self.supply(pending, &stage, control, &mut trial)?.err()
                }
            }
        };
        trial.subject.program =
            program::name(scenario, trial.runs.faulted.as_ref().map(|run| &run.trace));
        trial.subject.kept = self.keep.then(|| stage.workspace.keep());
        Ok(Judged { trial, verdict })
    }

    /// Makes the run that the judge has asked for.
    fn supply(
        &self,
        pending: Pending,
        stage: &Stage,
        control: &Control,
        trial: &mut Trial,
    ) -> Attempt<()> {
        let (spec, runs) = (stage.spec(), &mut trial.runs);
        match pending {
            Pending::Unreadable(error) => return Err(error).cannot("read a run's output"),
            Pending::Then => {
                let then = spec.expect.then.as_ref().unwrap_or(&spec.command);
                runs.then = Some(gather(stage, stage.run_plain(then)?)?.into());
            }
            Pending::Restart => {
                if self.keep && spec.expect.resume.is_none() {
                    stage.workspace.set_aside()?;
                }
                runs.restart = Some(restart(stage, control)?.into());
            }
            Pending::Controls(count) => {
                let wanted = count.max(runs.controls.len()) - 1;
                // The controls that other scenarios have run may already explain the difference.
                let latest = runs
                    .restart
                    .iter()
                    .chain(&runs.faulted)
                    .map(|run| run.serial)
                    .max();
                let latest = latest.filter(|_| count <= runs.controls.len());
                let mut more = control.more.lock().unwrap_or_else(PoisonError::into_inner);
                while more.len() < wanted || more.last().map(|run| run.serial) < latest {
                    match self.rehearse(&self.stage(self.scenarios[0])?)? {
                        Ok((run, _)) => more.push(self.without_lines(run)),
                        Err(obstacle) => return Ok(Err(obstacle)),
                    }
                }
                let spare = more.len().saturating_sub(wanted.max(judge::MOST_CONTROLS));
                more.drain(..spare);
                runs.controls.truncate(1);
                runs.controls
                    .extend_from_slice(&more[more.len() - wanted..]);
            }
            Pending::ControlRestarts(count) => {
                let mut restarts = control
                    .restarts
                    .lock()
                    .unwrap_or_else(PoisonError::into_inner);
                while restarts.len() < count {
                    let stage = self.stage(self.scenarios[0])?;
                    if let Err(obstacle) = self.rehearse(&stage)? {
                        return Ok(Err(obstacle));
                    }
                    let job = unfaulted(&stage, &spec.command, control)?;
                    restarts.push(self.without_lines(run(&stage, &job)?));
                }
                runs.control_restarts = restarts[..count].into();
            }
        }
        Ok(Ok(()))
    }

    /// Saves memory: the judge compares a further control's output, and never reads its lines.
    fn without_lines(&self, mut run: Run) -> Arc<Run> {
        if self.unhealthy(&run).is_none() {
            run.trace.lines = Vec::new();
            run.trace.changes.clear();
        }
        run.into()
    }

    fn stage<'s>(&'s self, scenario: &'s Scenario) -> Result<Stage<'s>> {
        Stage::new(scenario, self.driver, self.inherited)
    }
}

impl Judged {
    /// A scenario that got no further than a control that failed, or than an obstacle.
    pub fn without_a_run(
        scenario: &Scenario,
        driver: &Driver,
        control: Result<Arc<Run>, Obstacle>,
    ) -> Self {
        let mut trial = trial(scenario, driver);
        trial.subject.program = program::name(scenario, None);
        match control {
            Ok(run) => trial.runs.controls.push(run),
            Err(obstacle) => trial.obstacle = Some(obstacle),
        }
        let verdict = judge::judge(&trial).expect("a failed control and an obstacle each decide");
        Self { trial, verdict }
    }
}

/// Returns the job of the faulted run, and tells the trial what its faults are made of.
fn faulted_job(
    stage: &Stage,
    control: &Control,
    rehearsed: &[u64],
    trial: &mut Trial,
) -> Result<Job> {
    let spec = stage.spec();
    let injection = |entry: &FaultEntry| stage.injection(&entry.0, Some(&control.run.trace));
    let injections: Vec<_> = spec.faults.iter().map(injection).collect::<Result<_>>()?;
    for ((applied, injection), &hits) in trial.faults.iter_mut().zip(&injections).zip(rehearsed) {
        applied.hazards = Vec::from_iter(injection.effects.iter().map(|it| it.traits().hazard));
        applied.rehearsed_hits = hits;
    }
    trial.expectation = expectation(stage.scenario, &stage.env_under(&injections));
    let mut job = stage.launch(&spec.command, injections)?;
    for race in rival::races(&mut job) {
        let folders = stage.workspace.folders();
        let cache = stage.workspace.overlay.canonical(&race.path);
        let files = control.run.files.iter();
        let sizes = files.map(|(name, file)| (folders.path_of(name), file.content.size));
        race.sizes = sizes
            .filter_map(|(path, size)| Some((path.strip_prefix(&cache).ok()?.into(), size)))
            .collect();
    }
    Ok(timed(stage, job, control))
}

fn restart(stage: &Stage, control: &Control) -> Result<Run> {
    let spec = stage.spec();
    let command = spec.expect.resume.as_ref().unwrap_or(&spec.command);
    run(stage, &unfaulted(stage, command, control)?)
}

fn unfaulted(stage: &Stage, command: &CommandLine, control: &Control) -> Result<Job> {
    Ok(timed(stage, stage.launch(command, Vec::new())?, control))
}

/// With no `timeout`, a run gets ten times the control's time, and what its faults make it wait.
fn timed(stage: &Stage, mut job: Job, control: &Control) -> Job {
    if stage.spec().timeout.is_none() {
        let effects = job.faults.iter().flat_map(|injection| &injection.effects);
        let waits: Duration = effects.map(|it| it.traits().wait).sum();
        job.timeout = Some((control.run.trace.duration * 10).max(LEAST_TIMEOUT) + waits);
    }
    job
}

fn run(stage: &Stage, job: &Job) -> Result<Run> {
    gather(stage, nodes::run(stage.spec(), job)?)
}
