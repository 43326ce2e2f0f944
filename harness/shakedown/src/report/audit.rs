//! An audit's table, worst first, and a sweep's totals.

use serde::Serialize;

use super::terminal::{self, is_the_programs};
use super::{Frame, Report, Status};
use crate::judge::Outcome;
use crate::text::{count, printable};

const WORST_FIRST: [Outcome; 11] = [
    Outcome::WrongResult,
    Outcome::Crash,
    Outcome::Hang,
    Outcome::Killed,
    Outcome::VagueError,
    Outcome::ControlFailed,
    Outcome::Unsupported,
    Outcome::Skipped,
    Outcome::NotTriggered,
    Outcome::ClearError,
    Outcome::Recovered,
];

#[derive(Debug, Default, Serialize)]
pub struct SweepTotals {
    pub sites: usize,
    /// Sites at which a call was made to fail.
    pub tried: usize,
    /// Of those, where each failure gave a clear error or a recovery.
    pub handled_well: usize,
    /// For the budget, as `call from function at file:line`.
    pub left_out: Vec<String>,
    pub seed: u64,
}

pub fn severity(report: &Report) -> usize {
    WORST_FIRST
        .iter()
        .position(|&outcome| outcome == report.outcome)
        .unwrap_or(0)
}

/// Each report is named by its fault. With `findings_only`, those that passed are left out.
pub fn table(reports: &[Report], findings_only: bool, verbose: bool) -> String {
    let shown = reports
        .iter()
        .filter(|report| verbose || !(findings_only && report.passed));
    let row = |report: &Report| match report.status() {
        Status::Failed if !verbose && report.outcome.is_verdict() => terminal::finding(report),
        _ => terminal::render(report, verbose),
    };
    shown.map(row).collect()
}

pub fn sweep_totals(totals: &SweepTotals) -> String {
    const MOST_LISTED: usize = 10;
    let SweepTotals {
        sites,
        tried,
        handled_well,
        left_out,
        seed,
    } = totals;
    let mut text = format!(
        "Tried {tried} of {}; {handled_well} handled well.\n",
        count(*sites as u64, "call site")
    );
    if !left_out.is_empty() {
        text += &format!(
            "The budget left out {} (--seed {seed} chose the order):\n",
            left_out.len()
        );
        text.extend(
            left_out
                .iter()
                .take(MOST_LISTED)
                .map(|site| format!("  - {}\n", printable(site))),
        );
        text.extend((left_out.len() > MOST_LISTED).then_some("  and more, which --json lists\n"));
    }
    text
}

/// The innermost frame that is the program's own, as far as can be told.
pub fn own_frame(backtrace: &[Frame]) -> Option<&Frame> {
    const LIBRARIES: [&str; 5] = ["libc.", "libc-", "libstdc++", "libgcc", "libcuda"];
    // Standard libraries, bindings, and the stubs that nvcc writes for a launch.
    const FUNCTIONS: [&str; 6] = ["std::", "core::", "alloc::", "cudarc::", "<", "__"];
    let starts =
        |text: &str, prefixes: &[&str]| prefixes.iter().any(|prefix| text.starts_with(prefix));
    let mut own = backtrace.iter().filter(|frame| {
        !starts(&frame.object, &LIBRARIES)
            && !starts(frame.function.as_deref().unwrap_or_default(), &FUNCTIONS)
    });
    own.clone()
        .find(|frame| is_the_programs(frame))
        .or_else(|| own.find(|frame| frame.function.is_some()))
}
