//! Results as they come, above a progress bar if there is a terminal.

use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};
use shakedown_report::{Report, Summary, terminal};
use shakedown_run::Result;

use crate::output;

pub struct Console {
    bar: ProgressBar,
    total: usize,
    /// A report has standard output.
    on_stderr: bool,
    started: Instant,
}

impl Console {
    pub fn new(total: usize, on_stderr: bool) -> Self {
        let style = ProgressStyle::with_template("Running [{bar:30}] {pos}/{len} {elapsed}")
            .expect("a valid template");
        // Some CI services give a job a terminal, and keep each redrawing in the log.
        let in_ci = std::env::var_os("CI")
            .is_some_and(|value| !["", "0", "false"].iter().any(|no| value == *no));
        let bar = if in_ci {
            ProgressBar::hidden()
        } else {
            ProgressBar::new(total as u64).with_style(style.progress_chars("=> "))
        };
        if !bar.is_hidden() {
            bar.enable_steady_tick(Duration::from_millis(250));
        }
        Self {
            bar,
            total,
            on_stderr,
            started: Instant::now(),
        }
    }

    pub fn show(&mut self, text: &str) -> Result<()> {
        self.bar.inc(1);
        self.bar.suspend(|| self.write(text))
    }

    /// Counts the time from an earlier start.
    pub fn since(mut self, started: Instant) -> Self {
        self.started = started;
        self
    }

    pub fn advance(&self) {
        self.bar.inc(1);
    }

    pub fn conclude(&self, text: &str) -> Result<()> {
        self.bar.finish_and_clear();
        self.write(text)
    }

    /// Shows and returns the totals.
    pub fn finish(&self, reports: &[Report]) -> Result<Summary> {
        let summary = Summary::of(reports, self.total, self.started.elapsed());
        self.conclude(&terminal::summary(&summary))?;
        Ok(summary)
    }

    fn write(&self, text: &str) -> Result<()> {
        if self.on_stderr {
            output::warn(text.strip_suffix('\n').unwrap_or(text));
            return Ok(());
        }
        output::print(text)
    }
}

impl Drop for Console {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}
