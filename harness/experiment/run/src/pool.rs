//! Shares runs out among threads. A faulted run becomes ready when its control has finished.

use std::collections::VecDeque;
use std::num::NonZeroUsize;
use std::ops::ControlFlow;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError, mpsc};
use std::thread;

use indexmap::IndexMap;
use shakedown_evidence::{Obstacle, Outcome, Run};
use shakedown_faults::Effect;
use shakedown_scenario::Scenario;

use crate::error::Result;
use crate::experiment::{Control, Experiment, Judged, control_key};
use crate::gpu::{Driver, Gpu, Gpus};
use crate::stage::Stage;
use crate::{Env, Folders};

#[derive(Clone, Debug, Default)]
pub struct Options {
    pub gpu: Gpu,
    /// By default, one for each core, and on a real card one run at a time.
    pub jobs: Option<NonZeroUsize>,
    /// Leave each run's folders in place.
    pub keep: bool,
}

pub struct Runner {
    options: Options,
    gpus: Gpus,
    inherited: Env,
}

enum Task<'a> {
    Control(&'a Experiment<'a>),
    Faulted(&'a Experiment<'a>, usize, Arc<Control>),
}

/// A result, and what is dropped once it has been consumed.
type Delivery = (Result<Judged>, mpsc::Sender<()>);

struct Queue<'a> {
    state: Mutex<State<'a>>,
    changed: Condvar,
}

struct State<'a> {
    ready: VecDeque<Task<'a>>,
    running: usize,
    closed: bool,
}

impl Runner {
    pub fn new(options: Options, inherited: Env) -> Result<Self> {
        Ok(Self {
            gpus: Gpus::new(&options.gpu)?,
            options,
            inherited,
        })
    }

    /// Why a scenario would be skipped.
    pub fn skip_reason(&self, scenario: &Scenario) -> Result<Option<String>> {
        match self.choose(scenario) {
            (_, Some(it)) if it.outcome == Outcome::Skipped => Ok(Some(it.reason)),
            (driver, None) if !scenario.spec.requires.is_empty() => {
                Stage::new(scenario, driver, &self.inherited)?.missing()
            }
            _ => Ok(None),
        }
    }

    /// One healthy run, with effects that are only rehearsed. Of those marked `true`, the evidence
    /// lists the call sites. A verdict means that there was no healthy run.
    pub fn survey(
        &self,
        scenario: &Scenario,
        probes: impl FnOnce(&Folders) -> Vec<(Effect, bool)>,
    ) -> Result<Result<(Run, Folders), Box<Judged>>> {
        let driver = match self.choose(scenario) {
            (driver, None) => driver,
            (driver, Some(obstacle)) => {
                return Ok(Err(
                    Judged::without_a_run(scenario, driver, Err(obstacle)).into()
                ));
            }
        };
        let _turn = driver.take_turn();
        Experiment {
            scenarios: vec![scenario],
            driver,
            inherited: &self.inherited,
            keep: false,
        }
        .survey(probes)
    }

    /// Enough runs to write a `result` from. A verdict means that one was not healthy.
    pub fn healthy_runs(&self, scenario: &Scenario) -> Result<Result<Vec<Run>, Box<Judged>>> {
        // Two runs agree by chance too often.
        const RUNS: usize = 4;
        let run = |_| Ok(self.survey(scenario, |_| Vec::new())?.map(|(run, _)| run));
        (0..RUNS).map(run).collect()
    }

    /// Hands each result to `consume`, on this thread, as it comes. After a `Break`, runs that
    /// have begun finish and no others begin.
    pub fn run(
        &self,
        scenarios: &[Scenario],
        mut consume: impl FnMut(Judged) -> ControlFlow<()>,
    ) -> Result<()> {
        let mut experiments = IndexMap::new();
        for scenario in scenarios {
            match self.choose(scenario) {
                (driver, None) => {
                    let new = || Experiment {
                        scenarios: Vec::new(),
                        driver,
                        inherited: &self.inherited,
                        keep: self.options.keep,
                    };
                    experiments
                        .entry(control_key(scenario))
                        .or_insert_with(new)
                        .scenarios
                        .push(scenario);
                }
                (driver, Some(obstacle)) => {
                    if consume(Judged::without_a_run(scenario, driver, Err(obstacle))).is_break() {
                        return Ok(());
                    }
                }
            }
        }

        let state = State {
            ready: experiments.values().map(Task::Control).collect(),
            running: 0,
            closed: false,
        };
        let queue = Queue {
            state: Mutex::new(state),
            changed: Condvar::new(),
        };
        let cores = || thread::available_parallelism().ok();
        let workers = self
            .options
            .jobs
            .or_else(cores)
            .map_or(1, usize::from)
            .min(scenarios.len());
        let (sender, reports) = mpsc::sync_channel(0);
        thread::scope(|scope| {
            for sender in std::iter::repeat_n(sender, workers) {
                let queue = &queue;
                scope.spawn(move || self.work(queue, &sender));
            }
            let mut ended = Ok(());
            for (report, _answer) in reports {
                match report.map(&mut consume) {
                    Ok(ControlFlow::Continue(())) => continue,
                    Ok(ControlFlow::Break(())) => {}
                    Err(error) => ended = ended.and(Err(error)),
                }
                queue.update(|state| state.closed = true);
            }
            ended
        })
    }

    fn choose(&self, scenario: &Scenario) -> (&Driver, Option<Obstacle>) {
        self.gpus
            .choose(&scenario.spec.devices, &scenario.spec.requires)
    }

    fn work<'a>(&self, queue: &Queue<'a>, reports: &mpsc::SyncSender<Delivery>) {
        let send = |report| {
            let (answer, answered) = mpsc::channel();
            drop(reports.send((report, answer)));
            // The consumer may want no more runs.
            let _ = answered.recv();
        };
        while let Some(task) = queue.take() {
            let _running = Running(queue);
            let (Task::Control(experiment) | Task::Faulted(experiment, ..)) = task;
            let _turn = self
                .options
                .jobs
                .is_none()
                .then(|| experiment.driver.take_turn());
            let indices = 0..experiment.scenarios.len();
            match task {
                Task::Faulted(_, index, control) => send(experiment.faulted(index, &control)),
                Task::Control(_) => match experiment.control() {
                    Err(error) => send(Err(error)),
                    Ok(Err(stopped)) => stopped.into_iter().for_each(|judged| send(Ok(judged))),
                    Ok(Ok(control)) => {
                        // At the front, so that few controls are held in memory at once.
                        let control = Arc::new(control);
                        let tasks = indices
                            .rev()
                            .map(|index| Task::Faulted(experiment, index, control.clone()));
                        queue.update(|state| tasks.for_each(|task| state.ready.push_front(task)));
                    }
                },
            }
        }
    }
}

impl<'a> Queue<'a> {
    fn take(&self) -> Option<Task<'a>> {
        let more_may_come =
            |state: &mut State| state.ready.is_empty() && state.running > 0 && !state.closed;
        let mut state = self
            .changed
            .wait_while(self.lock(), more_may_come)
            .unwrap_or_else(PoisonError::into_inner);
        let task = state.ready.pop_front().filter(|_| !state.closed)?;
        state.running += 1;
        Some(task)
    }

    fn update(&self, change: impl FnOnce(&mut State<'a>)) {
        change(&mut self.lock());
        self.changed.notify_all();
    }

    fn lock(&self) -> MutexGuard<'_, State<'a>> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Ends a task even by a panic, so that the other workers do not wait for it for ever.
struct Running<'q, 'a>(&'q Queue<'a>);

impl Drop for Running<'_, '_> {
    fn drop(&mut self) {
        self.0.update(|state| state.running -= 1);
    }
}
