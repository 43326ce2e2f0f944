//! Runs scenarios in parallel. A faulted run becomes ready when its control has finished.

use std::num::NonZeroUsize;
use std::ops::ControlFlow;
use std::sync::{Arc, mpsc};
use std::thread;

use indexmap::IndexMap;
use shakedown_evidence::{Obstacle, Outcome, Run};
use shakedown_faults::Effect;
use shakedown_scenario::Scenario;

use crate::Env;
use crate::error::Result;
use crate::experiment::{Control, Experiment, Judged, control_key};
use crate::gpu::{Driver, Gpu, Gpus, VirtualOnly};
use crate::nodes;
use crate::queue::Queue;
use crate::stage::Stage;
use crate::workspace::Folders;

pub struct Runner {
    gpus: Gpus,
    inherited: Env,
    /// By default there is one job for each core, and on a real card one run at a time.
    pub jobs: Option<NonZeroUsize>,
    /// Leave each run's folders in place.
    pub keep: bool,
}

/// What a healthy run gave, or the verdict of one that was not healthy.
pub type IfHealthy<T> = Result<Result<T, Box<Judged>>>;

enum Task<'a> {
    Control(&'a Experiment<'a>),
    Faulted(&'a Experiment<'a>, usize, Arc<Control>),
}

/// A scenario's result, and a sender that is dropped once the result has been consumed.
type Delivery<'a> = (&'a Scenario, Result<Judged>, mpsc::Sender<()>);

impl Runner {
    pub fn new(gpu: &Gpu, inherited: Env) -> Result<Self> {
        Ok(Self {
            gpus: Gpus::new(gpu)?,
            inherited,
            jobs: None,
            keep: false,
        })
    }

    pub fn would_skip(&self, scenario: &Scenario) -> Result<bool> {
        match self.choose(scenario) {
            (_, Some(obstacle)) => Ok(obstacle.outcome == Outcome::Skipped),
            _ if scenario.spec.requires.is_empty() => Ok(false),
            (driver, None) => Ok(Stage::new(scenario, driver, &self.inherited)?
                .missing()?
                .is_some()),
        }
    }

    /// Makes one run with effects that are only rehearsed. The evidence lists the call sites of
    /// those that are marked `true`.
    pub fn survey(
        &self,
        scenario: &Scenario,
        effects: impl FnOnce(&Folders) -> Vec<(Effect, bool)>,
    ) -> IfHealthy<(Run, Folders)> {
        let (driver, obstacle) = self.choose(scenario);
        if let Some(obstacle) = obstacle {
            return Ok(Err(
                Judged::without_a_run(scenario, driver, Err(obstacle)).into()
            ));
        }
        let _turn = driver.take_turn();
        self.experiment(driver, vec![scenario]).survey(effects)
    }

    /// Makes enough runs to write a `result` from.
    pub fn healthy_runs(&self, scenario: &Scenario) -> IfHealthy<Vec<Run>> {
        // Two runs agree by chance too often.
        const RUNS: usize = 4;
        let run = |_| Ok(self.survey(scenario, |_| Vec::new())?.map(|(run, _)| run));
        (0..RUNS).map(run).collect()
    }

    pub fn run_one(&self, scenario: &Scenario) -> Result<Judged> {
        let mut result = None;
        self.run(std::slice::from_ref(scenario), |_, judged| {
            result = Some(judged);
            ControlFlow::Continue(())
        })?;
        Ok(result.expect("every scenario gets a result or an error"))
    }

    /// Hands each result to `consume`, on this thread, as it comes, with its scenario's index.
    /// After a `Break`, runs that have begun finish and no others begin.
    pub fn run(
        &self,
        scenarios: &[Scenario],
        mut consume: impl FnMut(usize, Judged) -> ControlFlow<()>,
    ) -> Result<()> {
        let mut experiments = IndexMap::new();
        for (index, scenario) in scenarios.iter().enumerate() {
            let (driver, obstacle) = self.choose(scenario);
            if let Some(obstacle) = obstacle {
                let judged = Judged::without_a_run(scenario, driver, Err(obstacle));
                if consume(index, judged).is_break() {
                    return Ok(());
                }
            } else {
                let sharing = experiments.entry(control_key(scenario));
                let experiment = sharing.or_insert_with(|| self.experiment(driver, Vec::new()));
                experiment.scenarios.push(scenario);
            }
        }

        let queue = &Queue::new(experiments.values().map(Task::Control).collect());
        let jobs = self.jobs.or_else(|| thread::available_parallelism().ok());
        let workers = jobs.map_or(1, usize::from).min(scenarios.len());
        let (sender, deliveries) = mpsc::sync_channel(0);
        thread::scope(|scope| {
            for sender in std::iter::repeat_n(sender, workers) {
                scope.spawn(move || self.work(queue, &sender));
            }
            let mut ended = Ok(());
            for (scenario, result, _consumed) in deliveries {
                let index = scenarios
                    .element_offset(scenario)
                    .expect("it is one of these");
                match result.map(|judged| consume(index, judged)) {
                    Ok(ControlFlow::Continue(())) => continue,
                    Ok(ControlFlow::Break(())) => {}
                    Err(error) => ended = ended.and(Err(error)),
                }
                queue.close();
            }
            ended
        })
    }

    fn choose(&self, Scenario { spec, .. }: &Scenario) -> (&Driver, Option<Obstacle>) {
        // Only this node's cards are known by UUID.
        let is_remote = nodes::may_leave_this_node(spec, &self.inherited);
        let mut faults = spec.faults.iter().map(|entry| &entry.0);
        let renames =
            faults.any(|it| it.needs_mig_mode() || is_remote && it.names_devices_by_uuid());
        let virtual_only = VirtualOnly::of(renames, spec.kernels);
        self.gpus
            .choose(&spec.devices, &spec.requires, virtual_only)
    }

    fn experiment<'a>(
        &'a self,
        driver: &'a Driver,
        scenarios: Vec<&'a Scenario>,
    ) -> Experiment<'a> {
        Experiment {
            scenarios,
            driver,
            inherited: &self.inherited,
            keep: self.keep,
        }
    }

    fn work<'a>(&self, queue: &Queue<Task<'a>>, deliveries: &mpsc::SyncSender<Delivery<'a>>) {
        while let Some((task, _running)) = queue.take() {
            let (Task::Control(experiment) | Task::Faulted(experiment, ..)) = task;
            let _turn = self.jobs.is_none().then(|| experiment.driver.take_turn());
            let send = |index: usize, result| {
                let (consumed, wait) = mpsc::channel();
                drop(deliveries.send((experiment.scenarios[index], result, consumed)));
                // The consumer may want no more runs.
                let _ = wait.recv();
            };
            let indices = 0..experiment.scenarios.len();
            match task {
                Task::Faulted(_, index, control) => {
                    send(index, experiment.faulted(index, &control))
                }
                Task::Control(_) => match experiment.control() {
                    Err(error) => send(0, Err(error)),
                    Ok(Err(all)) => indices.zip(all).for_each(|(index, it)| send(index, Ok(it))),
                    Ok(Ok(control)) => {
                        // These go first, so that few controls are held in memory at once.
                        let control = Arc::new(control);
                        let task = |index| Task::Faulted(experiment, index, control.clone());
                        queue.push_front(indices.map(task));
                    }
                },
            }
        }
    }
}
