//! `shakedown audit`.

use std::collections::{BTreeMap, HashMap};
use std::num::NonZeroUsize;
use std::ops::ControlFlow;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use serde_json::json;
use shakedown_audit::{Method, Plan, ScenarioFolder, result_for};
use shakedown_faults::units::parse_time;
use shakedown_report::audit::{severity, sweep_totals, table};
use shakedown_run::Result;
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
    let healthy = arguments.scenario(None)?;
    let open = |folder| ScenarioFolder::open(folder, &healthy.dir);
    let folder = arguments.save.as_deref().map(open).transpose()?;
    let mut runner = arguments.gpu.runner()?;
    runner.jobs = arguments.jobs;

    let method = match arguments.sweep {
        true => Method::Sweep(arguments.budget.map(|_| arguments.seed)),
        false => Method::Derive,
    };
    let mut reports = BTreeMap::new();
    let plan = Plan::new(&runner, &healthy, method, |it| arguments.scenario(Some(it)))?;
    let is_healthy = plan.is_ok();
    let plan = plan.unwrap_or_else(|mut unhealthy| {
        unhealthy.trial.subject.replay[1] = "audit".into();
        reports.insert(0, publisher.report(*unhealthy));
        Plan::default()
    });
    let mut controls = Vec::new();
    if is_healthy && folder.is_some() && healthy.spec.result.is_none() {
        controls = runner.healthy_runs(&healthy)?.unwrap_or_default();
    }
    let planned = plan.scenarios.len() + reports.len();
    let console = Console::new(planned, publisher.takes_stdout()).since(started);
    let mut results = HashMap::new();
    runner.run(&plan.scenarios, |index, judged| {
        console.advance();
        let name = judged.trial.subject.name.clone();
        results.extend(result_for(&judged, &controls).map(|result| (name, result)));
        reports.insert(index, publisher.report(judged));
        match arguments.budget {
            Some(budget) if started.elapsed() > budget => ControlFlow::Break(()),
            _ => ControlFlow::Continue(()),
        }
    })?;

    let mut reports = Vec::from_iter(reports.into_values());
    reports.sort_by_key(severity);
    let totals = (is_healthy && arguments.sweep).then(|| plan.totals(&reports, arguments.seed));
    let fate = if plan.tries_the_gpu {
        "can pass"
    } else {
        "was tried"
    };
    let note = |caveat| format!("Note: {}, so no GPU fault {fate}.\n\n", printable(caveat));
    let mut text = plan.caveat.as_deref().map(note).unwrap_or_default();
    text += &table(&reports, arguments.sweep, arguments.verbose);
    text.extend(totals.as_ref().map(sweep_totals));
    console.conclude(&text)?;
    let summary = console.finish(&reports)?;
    let saved = folder.map_or(Ok(()), |mut folder| {
        let mut wanted = reports.iter().filter(|it| !(arguments.sweep && it.passed));
        wanted.try_for_each(|report| {
            let fault = std::slice::from_ref(&report.name);
            let document = arguments.keys.document(fault, &arguments.command)?;
            folder.put(&document, report, results.get(&report.name))
        })?;
        console.conclude(&folder.account())
    });
    let json = json!({"caveat": plan.caveat, "scenarios": reports, "sweep": totals});
    publisher.publish(&reports, &summary, json)?;
    saved.map(|()| exit_status(&summary, None))
}

impl Arguments {
    fn scenario(&self, fault: Option<String>) -> Result<Scenario> {
        let (keys, faults) = (&self.keys, fault.as_slice());
        let mut scenario = keys.scenario(faults, &self.command, &self.variables)?;
        scenario.name = fault.unwrap_or(scenario.name);
        scenario.is_guess = true;
        Ok(scenario)
    }
}
