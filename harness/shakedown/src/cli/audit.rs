//! `shakedown audit`.

use std::collections::HashMap;
use std::num::NonZeroUsize;
use std::ops::ControlFlow;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use serde_json::json;
use shakedown_audit::{self as audit, Shelf, Survey, SweepSite};
use shakedown_evidence::Outcome;
use shakedown_faults::units::parse_time;
use shakedown_faults::{Candidate, Group};
use shakedown_report::Report;
use shakedown_report::audit::{SweepTotals, own_frame, severity, sweep_totals, table};
use shakedown_run::{Error, Judged, Options, Result, Runner, inherited};
use shakedown_scenario::Scenario;
use shakedown_scenario::text::printable;

use super::ad_hoc::Keys;
use super::console::Console;
use super::flags::{GpuFlag, Variables};
use super::publish::{Publisher, ReportFlags, exit_status};

#[derive(clap::Args)]
pub struct Arguments {
    /// Fail each driver call and file operation in turn, by call site
    #[arg(long)]
    sweep: bool,
    /// Start no more of a sweep's runs after this time
    #[arg(long, value_name = "TIME", value_parser = parse_time, requires = "sweep")]
    budget: Option<Duration>,
    /// Chooses the order of the sites under a --budget
    #[arg(long, default_value = "0", requires = "budget")]
    seed: u64,
    /// Write the scenarios here; of a sweep, only the findings
    #[arg(long, value_name = "DIR")]
    save: Option<PathBuf>,
    /// Let the program really write outside the run's directory: the same as --writable /
    #[arg(long)]
    allow_writes: bool,
    /// Runs at a time [default: the number of cores; on a real GPU, 1]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Show every detail of every result
    #[arg(short, long)]
    verbose: bool,
    #[command(flatten)]
    gpu: GpuFlag,
    #[command(flatten)]
    variables: Variables,
    #[arg(last = true, required = true, value_name = "COMMAND")]
    command: Vec<String>,
    #[command(flatten)]
    reports: ReportFlags,
    #[command(flatten)]
    keys: Keys,
}

pub fn main(mut arguments: Arguments) -> Result<u8> {
    let everything = arguments.allow_writes.then(|| "/".into());
    arguments.keys.writable.extend(everything);
    let started = Instant::now();
    let mut publisher = Publisher::prepare(&arguments.reports)?;
    let on_stderr = publisher.takes_stdout();
    let healthy = arguments.scenario(None)?;
    let shelf = arguments
        .save
        .as_ref()
        .map(|folder| Shelf::open(folder, &healthy.dir))
        .transpose()?;
    crate::signals::stop_runs_on_signals();
    let runner = Runner::new(
        Options {
            gpu: arguments.gpu.gpu.clone(),
            jobs: arguments.jobs,
            keep: false,
        },
        inherited(),
    )?;

    let mut results = HashMap::new();
    let (mut reports, console, totals, caveat) =
        match Survey::take(&runner, &healthy, arguments.sweep)? {
            Err(mut unhealthy) => {
                unhealthy.trial.subject.replay[1] = "audit".into();
                (
                    vec![publisher.report(*unhealthy)],
                    Console::new(1, on_stderr),
                    None,
                    None,
                )
            }
            Ok(survey) => {
                let (candidates, sites) =
                    arguments.plan(&survey, healthy.spec.ranks.map_or(1, u32::from))?;
                let wants_results = shelf.is_some() && healthy.spec.result.is_none();
                let controls = wants_results
                    .then(|| runner.healthy_runs(&healthy))
                    .transpose()?;
                let controls = controls.and_then(Result::ok).unwrap_or_default();
                let console = Console::new(candidates.len(), on_stderr).since(started);
                let caveat = survey.caveat();
                let reports = arguments.try_all(
                    &runner,
                    &candidates,
                    caveat.as_deref(),
                    started,
                    |judged| {
                        console.advance();
                        let result = audit::result_for(&judged, &controls);
                        results.extend(result.map(|it| (judged.trial.subject.name.clone(), it)));
                        publisher.report(judged)
                    },
                )?;
                let totals = arguments
                    .sweep
                    .then(|| totals(&sites, &reports, arguments.seed));
                (reports, console, totals, caveat)
            }
        };

    reports.sort_by_key(severity);
    let warning = caveat
        .as_ref()
        .map(|it| format!("Note: {}, so no GPU fault can pass.\n\n", printable(it)));
    let table = table(&reports, arguments.sweep, arguments.verbose);
    console.conclude(
        &(warning.unwrap_or_default()
            + &table
            + &totals.as_ref().map(sweep_totals).unwrap_or_default()),
    )?;
    let summary = console.finish(&reports)?;
    let saved = shelf.map_or(Ok(()), |shelf| arguments.save(&shelf, &reports, &results));
    publisher.publish(
        &reports,
        &summary,
        json!({"caveat": caveat, "scenarios": reports, "sweep": totals}),
    )?;
    saved.map(|()| exit_status(&summary, None))
}

impl Arguments {
    fn scenario(&self, candidate: Option<&Candidate>) -> Result<Scenario> {
        let fault = candidate.map(Candidate::to_string);
        let mut scenario = self
            .keys
            .scenario(fault.as_slice(), &self.command, &self.variables)?;
        scenario.name = fault.unwrap_or(scenario.name);
        scenario.is_guess = true;
        Ok(scenario)
    }

    fn plan(&self, survey: &Survey, ranks: u32) -> Result<(Vec<Candidate>, Vec<SweepSite>)> {
        let mut sites = if self.sweep {
            audit::sites(survey, ranks)
        } else {
            Vec::new()
        };
        if self.budget.is_some() {
            fastrand::Rng::with_seed(self.seed).shuffle(&mut sites);
        }
        let points = || sites.iter().flat_map(|site| site.points.clone()).collect();
        match if self.sweep {
            points()
        } else {
            audit::derive(survey, ranks)
        } {
            none if Vec::is_empty(&none) => Err(Error::usage(
                "no fault applies: the healthy run wrote no file, started no tool and used no GPU",
                "give the command an input that makes it do its real work",
            )),
            candidates => Ok((candidates, sites)),
        }
    }

    fn try_all(
        &self,
        runner: &Runner,
        candidates: &[Candidate],
        caveat: Option<&str>,
        started: Instant,
        mut report: impl FnMut(Judged) -> Report,
    ) -> Result<Vec<Report>> {
        let mut scenarios: Vec<_> = candidates
            .iter()
            .map(|candidate| self.scenario(Some(candidate)))
            .collect::<Result<_>>()?;
        for scenario in &mut scenarios {
            let is_of_the_gpu = scenario.spec.faults[0].0.definition.group == Group::Gpu;
            scenario.caveat = caveat.filter(|_| is_of_the_gpu).map(String::from);
        }
        let mut reports = Vec::new();
        runner.run(&scenarios, |judged| {
            reports.push(report(judged));
            match self.budget {
                Some(budget) if started.elapsed() > budget => ControlFlow::Break(()),
                _ => ControlFlow::Continue(()),
            }
        })?;
        let order: HashMap<_, _> = scenarios
            .iter()
            .map(|scenario| &scenario.name)
            .zip(0..)
            .collect();
        reports.sort_by_key(|report| order.get(&report.name).copied());
        Ok(reports)
    }

    fn save(
        &self,
        shelf: &Shelf,
        reports: &[Report],
        results: &HashMap<String, String>,
    ) -> Result<()> {
        let is_worth_keeping = |report: &&Report| {
            report.outcome.is_verdict() && !report.is_moot && !(self.sweep && report.passed)
    // Without its caveat, such a scenario would pass.
    && (report.outcome != Outcome::Unverified || report.result.is_some())
        };
        for report in reports.iter().filter(is_worth_keeping) {
            shelf.put(
                &self
                    .keys
                    .document(std::slice::from_ref(&report.name), &self.command)?,
                report,
                results.get(&report.name).map(String::as_str),
            )?;
        }
        Ok(())
    }
}

fn totals(sites: &[SweepSite], reports: &[Report], seed: u64) -> SweepTotals {
    let by_name: HashMap<_, _> = reports
        .iter()
        .map(|report| (report.name.as_str(), report))
        .collect();
    let mut totals = SweepTotals {
        sites: sites.len(),
        seed,
        ..SweepTotals::default()
    };
    for site in sites {
        let results: Option<Vec<_>> = site
            .points
            .iter()
            .map(|point| by_name.get(&*point.to_string()))
            .collect();
        match results {
            Some(results)
                if results
                    .iter()
                    .any(|report| report.outcome.is_verdict() && !report.is_moot) =>
            {
                totals.tried += 1;
                totals.handled_well += usize::from(results.iter().all(|report| report.passed));
            }
            Some(_) => {}
            None => totals.left_out.push(match own_frame(&site.backtrace) {
                Some(frame) => format!("{} from {frame}", site.call),
                None => site.call.clone(),
            }),
        }
    }
    totals
}
