//! `shakedown judge`.

use std::fs::File;
use std::io::BufReader;
use std::path::PathBuf;

use serde_json::json;
use shakedown_evidence::{Outcome, record};
use shakedown_judge::{Pending, Verdict, judge};
use shakedown_report::terminal;
use shakedown_run::{Context, Error, Judged, Result, temp_root};

use super::console::Console;
use super::publish::{Publisher, ReportFlags, exit_status};

#[derive(clap::Args)]
pub struct Arguments {
    /// What `run --record` or `audit --record` wrote
    file: PathBuf,
    /// Show the details of scenarios that pass, too
    #[arg(short, long)]
    verbose: bool,
    #[command(flatten)]
    reports: ReportFlags,
}

pub fn main(arguments: Arguments) -> Result<u8> {
    let reading = format!("read {}", arguments.file.display());
    let file = File::open(&arguments.file).cannot(&reading)?;
    let (trials, not_run) =
        record::read(BufReader::new(file), temp_root::local().into()).cannot(&reading)?;
    if trials.is_empty() {
        return Err(Error::Usage(format!(
            "there is no run in {}",
            arguments.file.display()
        )));
    }
    let mut publisher = Publisher::prepare(&arguments.reports)?;
    let mut console = Console::new(trials.len() + not_run, publisher.takes_stdout());
    let mut reports = Vec::new();
    for trial in trials {
        let verdict = match judge(&trial) {
            Ok(verdict) => verdict,
            Err(Pending::Unreadable(error)) => return Err(error).cannot(reading),
            Err(_) => Verdict::new(
                Outcome::Unverified,
                "the record lacks a run that this judge needs: record it again",
            ),
        };
        let report = publisher.report(Judged { trial, verdict });
        console.show(&terminal::render(&report, arguments.verbose))?;
        reports.push(report);
    }
    let summary = console.finish(&reports)?;
    publisher.publish(&reports, &summary, json!({"scenarios": reports}))?;
    Ok(exit_status(&summary, None))
}
