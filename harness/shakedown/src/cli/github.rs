//! Annotations and a job summary, when this is a step of GitHub Actions.

use std::env;
use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use shakedown_report::github::{SUMMARY_LIMIT, annotations, job_summary};
use shakedown_report::{Report, Summary};
use shakedown_scenario::text::{printable, reason};

use crate::output;

pub fn is_present() -> bool {
    env::var_os("GITHUB_ACTIONS").is_some_and(|value| value == "true")
}

/// Nobody asked for these, so failing to write them changes no exit status.
pub fn publish(reports: &[Report], summary: &Summary) {
    let path = |name| {
        env::var_os(name)
            .filter(|path| !path.is_empty())
            .map(PathBuf::from)
    };
    let checkout = path("GITHUB_WORKSPACE").unwrap_or_else(|| ".".into());
    // The runner reads both streams, and standard output may hold a report.
    let _ = io::stderr().write_all(annotations(reports, &checkout).as_bytes());
    if let Some(file) = path("GITHUB_STEP_SUMMARY")
        && let Err(error) = append_summary(&file, reports, summary)
    {
        let (file, reason) = (printable(&file.to_string_lossy()), reason(&error));
        output::warn(&format!(
            "warning: cannot write the job summary {file}: {reason}"
        ));
    }
}

fn append_summary(path: &Path, reports: &[Report], summary: &Summary) -> io::Result<()> {
    let mut file = File::options().append(true).create(true).open(path)?;
    // Under `ctest -j`, several runs share a step and its limit. Without locks, hope for the best.
    let _ = file.lock();
    let room = SUMMARY_LIMIT.saturating_sub(file.metadata()?.len() as usize);
    file.write_all(job_summary(reports, summary, room).as_bytes())
}
