//! The totals of a set of results.

use std::collections::BTreeSet;
use std::fmt;

use super::{Report, Status};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Summary {
    pub passed: usize,
    pub known: usize,
    pub failed: usize,
    pub skipped: usize,
    pub unsupported: usize,
    /// The drivers that were used.
    pub gpus: BTreeSet<String>,
}

impl Summary {
    pub fn of(reports: &[Report]) -> Self {
        let count = |status| {
            reports
                .iter()
                .filter(|report| report.status() == status)
                .count()
        };
        let gpu = |report: &Report| match &report.card {
            Some(card) => format!("{} ({card})", report.gpu),
            None => report.gpu.clone(),
        };
        Self {
            passed: count(Status::Passed),
            known: count(Status::Known),
            failed: count(Status::Failed),
            skipped: count(Status::Skipped),
            unsupported: count(Status::Unsupported),
            gpus: reports.iter().map(gpu).collect(),
        }
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} passed, {} failed", self.passed, self.failed)?;
        let others = [
            (self.known, "known"),
            (self.unsupported, "unsupported"),
            (self.skipped, "skipped"),
        ];
        others
            .iter()
            .filter(|(count, _)| *count > 0)
            .try_for_each(|(count, label)| write!(f, ", {count} {label}"))
    }
}
