//! The reports that `run` and `audit` write when they end.

use std::collections::HashSet;
use std::path::PathBuf;

use serde::Serialize;
use shakedown_report::{Report, Status, Summary, html, json, junit};
use shakedown_run::{Error, Judged, Result};

use super::flags::JsonFlag;
use super::github;
use super::recorder::Recorder;
use crate::exit::{FINDING, UNSUPPORTED};
use crate::output::Destination;

#[derive(clap::Args)]
#[command(next_help_heading = "Reports")]
pub struct ReportFlags {
    #[command(flatten)]
    pub json: JsonFlag,
    /// Also write a JUnit report
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Also write one self-contained page, with a grid of programs and faults
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Also save the evidence of every run, for `shakedown judge`
    #[arg(long, value_name = "FILE")]
    record: Option<PathBuf>,
    /// Under GitHub Actions, write no annotations and no job summary
    #[arg(long)]
    no_github: bool,
}

enum Format {
    Json,
    Junit,
    Html,
    Record,
}

pub struct Publisher {
    files: Vec<(Format, Destination)>,
    recorder: Option<Recorder>,
    to_github: bool,
}

impl Publisher {
    /// Fails now if a report could not be written later.
    pub fn prepare(flags: &ReportFlags) -> Result<Self> {
        let wanted = [
            (Format::Json, &flags.json.json),
            (Format::Junit, &flags.junit),
            (Format::Html, &flags.html),
            (Format::Record, &flags.record),
        ];
        let mut files = Vec::new();
        let mut taken = HashSet::new();
        for (format, path) in wanted {
            let Some(path) = path else { continue };
            let destination = Destination::check(path)?;
            if !taken.insert(destination.identity()) {
                return Err(Error::usage(
                    format!("two reports would be written to `{}`", path.display()),
                    "give each a file of its own",
                ));
            }
            files.push((format, destination));
        }
        Ok(Self {
            files,
            recorder: flags.record.as_deref().map(Recorder::create).transpose()?,
            to_github: !flags.no_github && github::is_present(),
        })
    }

    pub fn takes_stdout(&self) -> bool {
        self.files.iter().any(|(_, file)| file.is_stdout())
    }

    /// Records a scenario's evidence, and lets it go.
    pub fn report(&mut self, judged: Judged) -> Report {
        if let Some(recorder) = &mut self.recorder {
            recorder.add(&judged.trial);
        }
        Report::new(&judged.trial, judged.verdict)
    }

    /// `body` is the JSON report's. A report that cannot be written does not cost the others.
    pub fn publish(
        self,
        reports: &[Report],
        summary: &Summary,
        body: impl Serialize,
    ) -> Result<()> {
        if self.to_github {
            github::publish(reports, summary);
        }
        let mut all = self
            .recorder
            .map_or(Ok(()), |it| it.finish(summary.not_run));
        for (format, file) in &self.files {
            let written = file.write(&match format {
                Format::Json => json::document(&body),
                Format::Junit => junit::render(reports),
                Format::Html => html::render(reports, summary),
                Format::Record => continue,
            });
            all = all.and(written);
        }
        all
    }
}

pub fn exit_status(summary: &Summary, skip_code: Option<u8>) -> u8 {
    match summary.worst() {
        Status::Failed => FINDING,
        Status::Unsupported | Status::Unverified => UNSUPPORTED,
        _ if summary.count(Status::Skipped) > 0 => skip_code.unwrap_or(0),
        _ => 0,
    }
}
