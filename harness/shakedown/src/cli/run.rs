//! `shakedown run`.

use std::collections::HashMap;
use std::num::NonZeroUsize;
use std::ops::ControlFlow;
use std::path::PathBuf;

use serde_json::json;
use shakedown_report::{Report, Status, terminal};
use shakedown_run::{Error, Result};
use shakedown_scenario::text::printable;
use shakedown_scenario::{FaultEntry, Scenario};

use super::ad_hoc::{Keys, known_fault, usage};
use super::console::Console;
use super::flags::{GpuFlag, JsonFlag, Variables};
use super::publish::{Publisher, ReportFlags, exit_status};

#[derive(clap::Args)]
pub struct Arguments {
    /// Scenario files and folders [default: scenarios]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// With a command: an entry of `faults:`, in YAML. Without: only scenarios with this fault
    #[arg(long, value_name = "FAULT")]
    fault: Vec<String>,
    #[command(flatten)]
    variables: Variables,
    #[command(flatten)]
    gpu: GpuFlag,
    /// Runs at a time [default: the number of cores; on a real GPU, 1]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Start no more runs after a finding
    #[arg(long)]
    fail_fast: bool,
    /// Leave each run's directory in place, and say where it is
    #[arg(long)]
    keep: bool,
    /// Run each scenario this many times; an outcome that changes is a finding
    #[arg(long, value_name = "N", default_value = "1")]
    repeat: NonZeroUsize,
    /// Count a skipped scenario as a failure
    #[arg(long)]
    no_skip: bool,
    /// Exit with this code when something was skipped and nothing failed
    #[arg(long, value_name = "CODE", conflicts_with = "no_skip")]
    skip_code: Option<u8>,
    /// Show the details of scenarios that pass, too
    #[arg(short, long)]
    verbose: bool,
    /// The command to judge, in place of scenario files
    #[arg(last = true, value_name = "COMMAND")]
    #[arg(conflicts_with_all = ["name", "tag", "skip_tag", "shard"])]
    command: Vec<String>,
    #[command(flatten)]
    filter: Filter,
    #[command(flatten)]
    reports: ReportFlags,
    #[command(flatten)]
    keys: Keys,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Selection")]
struct Filter {
    /// Only scenarios whose name contains this
    #[arg(long, value_name = "TEXT")]
    name: Vec<String>,
    /// Take --name as the whole name
    #[arg(long, requires = "name")]
    exact: bool,
    /// Only scenarios with this tag
    #[arg(long, value_delimiter = ',')]
    tag: Vec<String>,
    /// Leave out scenarios with this tag
    #[arg(long, value_name = "TAG", value_delimiter = ',')]
    skip_tag: Vec<String>,
    /// Only the Kth of N even parts, counted from 1, for a job array
    #[arg(long, value_name = "K/N", value_parser = shard)]
    shard: Option<(usize, usize)>,
    /// List the selected scenarios, and run none
    #[arg(long)]
    list: bool,
}

pub fn main(arguments: Arguments) -> Result<u8> {
    let scenarios = arguments.scenarios()?;
    if arguments.filter.list {
        return list(&scenarios, &arguments.reports.json).map(|()| 0);
    }
    let mut publisher = Publisher::prepare(&arguments.reports)?;
    let runs = scenarios.len().saturating_mul(arguments.repeat.get());
    let mut console = Console::new(runs, publisher.takes_stdout());
    let reports = arguments.run(&scenarios, &mut console, &mut publisher)?;
    let summary = console.finish(&reports)?;
    publisher.publish(&reports, &summary, json!({"scenarios": reports}))?;
    Ok(exit_status(&summary, arguments.skip_code))
}

impl Arguments {
    fn scenarios(&self) -> Result<Vec<Scenario>> {
        if !self.command.is_empty() {
            if self.fault.is_empty() {
                return Err(Error::usage(
                    "a command needs a --fault to run under",
                    "`shakedown faults` lists them",
                ));
            }
            // `--fault a b -- CMD` leaves `b` among the paths.
            let more = self.paths.iter().map(|fault| fault.display().to_string());
            let faults: Vec<_> = self.fault.iter().cloned().chain(more).collect();
            let scenario = self.keys.scenario(&faults, &self.command, &self.variables);
            return Ok(vec![scenario?]);
        } else if self.keys != Keys::default() {
            return Err(Error::usage(
                "flags such as --ranks and --timeout go with a command after `--`",
                "a scenario file has keys for them",
            ));
        }
        for name in &self.fault {
            let help = "to run a command under it, put the command after `--`";
            match known_fault(name) {
                Err(problem) if name.contains(':') => return Err(usage(problem.help(help))),
                known => known.map_err(usage)?,
            };
        }
        let mut scenarios = self.variables.load(&self.paths)?;
        let is_wanted = |entry: &FaultEntry| self.fault.iter().any(|name| name == entry.0.name());
        let has_fault = |scenario: &Scenario| scenario.spec.faults.iter().any(is_wanted);
        scenarios.retain(|scenario| {
            self.filter.admits(scenario) && (self.fault.is_empty() || has_fault(scenario))
        });
        if scenarios.is_empty() {
            return Err(Error::usage(
                "no scenario matches the filters",
                "`shakedown run --list` shows what there is",
            ));
        }
        let (part, parts) = self.filter.shard.unwrap_or((1, 1));
        if part > scenarios.len() {
            return Err(Error::Usage(format!(
                "part {part} is empty: only {} were selected",
                scenarios.len()
            )));
        }
        let shard = scenarios.into_iter().skip(part - 1).step_by(parts);
        Ok(shard.collect())
    }

    /// The reports, in the order of the scenarios.
    fn run(
        &self,
        scenarios: &[Scenario],
        console: &mut Console,
        publisher: &mut Publisher,
    ) -> Result<Vec<Report>> {
        let mut runner = self.gpu.runner()?;
        (runner.jobs, runner.keep) = (self.jobs, self.keep);
        let verbose = self.verbose || self.keep || !self.command.is_empty();
        let mut reports = Vec::new();
        let mut first_outcomes = HashMap::new();
        let mut shown = Ok(());
        let mut go_on = true;
        for _ in 0..self.repeat.get() {
            runner.run(scenarios, |index, judged| {
                let mut report = publisher.report(judged);
                let first = *first_outcomes.entry(index).or_insert(report.outcome);
                if first != report.outcome {
                    report.passed = false;
                    let repeated = format!("shakedown run --repeat={}", self.repeat);
                    report.replay = report.replay.replacen("shakedown run", &repeated, 1);
                    report.unmet.push(format!(
                        "it is flaky: the first time, its outcome was {first}"
                    ));
                }
                report.must_run = self.no_skip;
                let failed = report.status() == Status::Failed;
                if shown.is_ok() {
                    shown = console.show(&terminal::render(&report, verbose));
                }
                reports.push((index, report));
                go_on &= shown.is_ok() && !(failed && self.fail_fast);
                if go_on {
                    ControlFlow::Continue(())
                } else {
                    ControlFlow::Break(())
                }
            })?;
            if !go_on {
                break;
            }
        }
        reports.sort_by_key(|&(index, _)| index);
        shown.map(|()| reports.into_iter().map(|(_, report)| report).collect())
    }
}

impl Filter {
    fn admits(&self, scenario: &Scenario) -> bool {
        let named = |name: &String| {
            if self.exact {
                scenario.name == *name
            } else {
                scenario.name.contains(name)
            }
        };
        let tagged = |tag| scenario.spec.tags.contains(tag);
        (self.name.is_empty() || self.name.iter().any(named))
            && (self.tag.is_empty() || self.tag.iter().any(tagged))
            && !self.skip_tag.iter().any(tagged)
    }
}

fn shard(text: &str) -> Result<(usize, usize), &'static str> {
    let parsed = text
        .split_once('/')
        .and_then(|(part, parts)| part.parse().ok().zip(parts.parse().ok()));
    parsed
        .filter(|(part, parts)| (1..=*parts).contains(part))
        .ok_or("write it as K/N, with K from 1 to N")
}

fn list(scenarios: &[Scenario], json: &JsonFlag) -> Result<()> {
    let names = String::from_iter(scenarios.iter().map(|it| printable(&it.name) + "\n"));
    let entry = |scenario: &Scenario| {
        let Scenario { name, spec, .. } = scenario;
        let faults = Vec::from_iter(spec.faults.iter().map(|it| json!({"name": it.0.name()})));
        let file = scenario.file.as_ref().map(|file| file.to_string_lossy());
        let (command, tags) = (spec.command.to_string(), &spec.tags);
        json!({"name": name, "file": file, "command": command, "faults": faults, "tags": tags})
    };
    let entries = Vec::from_iter(scenarios.iter().map(entry));
    json.present(&names, json!({"scenarios": entries}))
}
