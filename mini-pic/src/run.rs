//! A run from start to end: checks first, then the steps with their output, then the verdict.

use std::fmt::Arguments;
use std::sync::atomic::{AtomicBool, Ordering};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use mini_common::{Budget, Error, Result, guarded};

use crate::cli::{self, Files};
use crate::device::Simulation;
use crate::setup::Setup;
use crate::storage::{
    Aggregation, Checkpoint, Disk, History, Milestone, Series, refuse_to_overwrite,
};
use crate::world::World;

/// Host memory for the kernels' code and the ranks' messages; output is counted apart.
const WORKING_MEMORY: u64 = 8 << 20;
/// A resolved run changes its energy by far less than this percentage.
const ENERGY_TOLERANCE: f64 = 5.0;

static TERMINATED: AtomicBool = AtomicBool::new(false);

pub fn run(args: &cli::Run, world: &World) -> Result<()> {
    let (steps, files) = (args.steps, &args.files);
    catch_sigterm();
    let setup = Setup::new(&args.problem, world.size())?;
    let disk = &Disk::new(files.io_timeout);
    if world.is_root() {
        refuse_to_overwrite(disk, files)?;
    }
    let aggregation = Aggregation::new(&setup, world, files.aggregators)?;
    let series = files.output.as_ref().map(|folder| Series {
        disk,
        world,
        folder,
    });
    let checkpoint = files
        .checkpoint
        .as_ref()
        .map(|path| Checkpoint::new(disk, world, path));

    Budget::detect(world.node().count()).require("the run", WORKING_MEMORY)?;
    let mut simulation = Simulation::new(&setup, &args.gpu, world)?;
    if series.is_some() || checkpoint.is_some() {
        aggregation.check_ahead()?;
    }
    series.iter().try_for_each(|series| series.probe(steps))?;
    checkpoint.iter().try_for_each(Checkpoint::probe)?;

    let at = match checkpoint.as_ref().filter(|_| files.restart) {
        Some(checkpoint) => {
            let (milestone, snapshot) = checkpoint.read(&setup)?;
            if milestone.step > steps {
                let reason = format!("it is at step {}, past -s {steps}", milestone.step);
                return Err(checkpoint.refusal(reason, "pass a larger -s"));
            }
            simulation.restore(&snapshot)?;
            milestone
        }
        None => {
            simulation.create(&setup)?;
            Milestone {
                step: 0,
                initial_energy: simulation.energies()?.total(),
            }
        }
    };
    world.roll_call()?;
    let history = files.history.as_ref().filter(|_| world.is_root());
    let history = history
        .map(|path| History::open(disk, path, at.step))
        .transpose()?;
    let bar = progress_bar(world, steps - at.step, &setup);
    Run {
        setup,
        last_step: steps,
        files,
        world,
        simulation,
        aggregation,
        series,
        checkpoint,
        history,
        bar,
        at,
    }
    .complete()
}

struct Run<'a> {
    setup: Setup,
    last_step: u64,
    files: &'a Files,
    world: &'a World,
    simulation: Simulation<'a>,
    aggregation: Aggregation<'a>,
    series: Option<Series<'a>>,
    checkpoint: Option<Checkpoint<'a>>,
    history: Option<History<'a>>,
    /// Counts the tiles that the root has pushed.
    bar: ProgressBar,
    at: Milestone,
}

impl Run<'_> {
    fn complete(mut self) -> Result<()> {
        let gpu = self.simulation.gpu().name()?;
        self.say(format_args!("mini-pic {} on {gpu}", self.setup))?;
        let (first_step, tiles) = (self.at.step, self.setup.domain(0).tiles() as u64);
        loop {
            let step = self.at.step;
            let finished = step == self.last_step;
            let stopping = self.world.any(TERMINATED.load(Ordering::Relaxed))? && !finished;
            let due =
                |from: u64, every| finished || step >= from && (step - from).is_multiple_of(every);

            if due(0, self.files.report_every) {
                self.report()?;
            }
            let unsaved = step > first_step || finished && !self.files.restart;
            let save = stopping || unsaved && due(0, self.files.checkpoint_every);
            self.write(due(self.files.output_from, self.files.output_every), save)?;
            if finished || stopping {
                self.history.take().map_or(Ok(()), History::finish)?;
                return if finished {
                    self.verify()
                } else {
                    self.stopped()
                };
            }

            self.simulation
                .advance_particles(|pushed| self.bar.set_position(pushed))?;
            self.simulation.advance_fields()?;
            self.at.step += 1;
            self.bar.set_position((self.at.step - first_step) * tiles);
        }
    }

    /// Also stops a run that has gone unstable, before it replaces a good checkpoint.
    fn report(&self) -> Result<()> {
        let (step, energies) = (self.at.step, self.simulation.energies()?);
        if let Some(history) = &self.history {
            history.record(step, self.setup.time(step), &energies)?;
        }
        let change = 100.0 * (energies.total() / self.at.initial_energy - 1.0);
        if !(0.0..=ENERGY_TOLERANCE).contains(&change.abs()) {
            return Err(Error::new(
                format!(
                    "the run is unstable: its energy has changed by {change:+.1}% at step {step}"
                ),
                "pass a smaller --dt, or a larger -g or --per-cell",
            ));
        }
        self.say(format_args!("step {step}: {energies}, total {change:+.4}%"))
    }

    fn write(&mut self, dump: bool, save: bool) -> Result<()> {
        let series = self.series.as_ref().filter(|_| dump);
        let checkpoint = self.checkpoint.as_ref().filter(|_| save);
        if series.is_none() && checkpoint.is_none() {
            return Ok(());
        }
        let state = self.aggregation.gather(&mut self.simulation)?;
        // The checkpoint is first, because after SIGTERM there may be time for only one.
        if let Some(checkpoint) = checkpoint {
            checkpoint.write(self.at, &state)?;
            self.say(format_args!(
                "saved step {} in {}",
                self.at.step,
                checkpoint.name()
            ))?;
        }
        if let Some(series) = series {
            let path = series.write(self.at.step, &state)?;
            self.say(format_args!("wrote {}", path.display()))?;
        }
        Ok(())
    }

    fn stopped(&self) -> Result<()> {
        self.world.roll_call()?;
        let (outcome, help) = match &self.checkpoint {
            Some(checkpoint) => (
                format!("the checkpoint is saved in {}", checkpoint.name()),
                "run the same command with --restart to continue",
            ),
            None => (
                "nothing was saved".into(),
                "pass --checkpoint FILE, or ask for more time",
            ),
        };
        let (step, last) = (self.at.step, self.last_step);
        let message = format!(
            "stopped by SIGTERM (the job's time limit, or a cancellation) at step {step} of \
             {last}; {outcome}"
        );
        Err(Error::new(message, help))
    }

    /// A particle or a current that was lost at any step shows in Gauss's law.
    fn verify(&mut self) -> Result<()> {
        let residual = f64::from(self.simulation.gauss_residual()?);
        let (step, energies) = (self.at.step, self.simulation.energies()?);

        // Each step rounds the fluxes, and a field that cannot much exceed √(2 × energy).
        let field = (2.0 * energies.total()).sqrt() / f64::from(self.setup.dx);
        let round_off = 4.0 * f64::from(f32::EPSILON) * (step + 1) as f64 * (1.0 + field);
        if !(0.0..=round_off).contains(&residual) {
            return Err(Error::new(
                format!(
                    "the result is wrong: Gauss's law is off by {residual:.1e}, past round-off"
                ),
                "try another GPU; if it happens there too, report it as a bug",
            ));
        }
        self.say(format_args!(
            "result: step {step}, {energies}, Gauss's law within {residual:.1e}"
        ))
    }

    fn say(&self, line: Arguments<'_>) -> Result<()> {
        if !self.world.is_root() {
            return Ok(());
        }
        self.bar.suspend(|| mini_common::print(line))
    }
}

/// Drawn only on a terminal.
fn progress_bar(world: &World, steps: u64, setup: &Setup) -> ProgressBar {
    match ProgressStyle::with_template("{wide_bar} {percent}%, {eta} left") {
        Ok(style) if world.is_root() => {
            let tiles = steps.saturating_mul(setup.domain(0).tiles() as u64);
            ProgressBar::new(tiles)
                .with_style(style)
                .with_finish(ProgressFinish::AndClear)
        }
        _ => ProgressBar::hidden(),
    }
}

/// Schedulers send SIGTERM shortly before they kill a job.
fn catch_sigterm() {
    extern "C" fn note(_: libc::c_int) {
        TERMINATED.store(true, Ordering::Relaxed);
    }
    if guarded() {
        // SAFETY: the handler only stores to an atomic.
        unsafe { libc::signal(libc::SIGTERM, note as *const () as libc::sighandler_t) };
    }
}
