//! The totals of a set of results.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::time::Duration;

use shakedown_judge::GARBAGE;

use super::{Report, Status};
use crate::text::printable;

#[derive(Debug)]
pub struct Summary {
    counts: BTreeMap<Status, usize>,
    /// Left out by `--fail-fast` or `--budget`.
    pub not_run: usize,
    elapsed: Duration,
    /// The drivers that were used.
    gpus: BTreeSet<String>,
}

impl Summary {
    pub fn of(reports: &[Report], planned: usize, elapsed: Duration) -> Self {
        let mut counts = BTreeMap::new();
        for report in reports {
            *counts.entry(report.status()).or_default() += 1;
        }
        let gpu = |report: &Report| match &report.card {
            _ if report.skips_kernels => format!("{} ({GARBAGE})", report.gpu),
            Some(card) => format!("{} ({card})", report.gpu),
            None => report.gpu.clone(),
        };
        Self {
            counts,
            not_run: planned.saturating_sub(reports.len()),
            elapsed,
            gpus: reports.iter().map(gpu).collect(),
        }
    }

    pub fn count(&self, status: Status) -> usize {
        self.counts.get(&status).copied().unwrap_or(0)
    }

    pub fn worst(&self) -> Status {
        *self.counts.keys().next().unwrap_or(&Status::Skipped)
    }

    /// `in 1.5 s; GPU: virtual`.
    pub fn setting(&self) -> String {
        let gpus = Vec::from_iter(self.gpus.iter().map(|gpu| printable(gpu))).join(" and ");
        format!("in {:.1} s; GPU: {gpus}", self.elapsed.as_secs_f64())
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (passed, failed) = (self.count(Status::Passed), self.count(Status::Failed));
        write!(f, "{passed} passed, {failed} failed")?;
        [
            Status::Known,
            Status::Unsupported,
            Status::Unverified,
            Status::Skipped,
        ]
        .map(|status| (self.count(status), status.word()))
        .into_iter()
        .chain([(self.not_run, "not run")])
        .filter(|(count, _)| *count > 0)
        .try_for_each(|(count, label)| write!(f, ", {count} {label}"))
    }
}
