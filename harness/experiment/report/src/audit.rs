//! An audit's table, worst first, and a sweep's totals.

use indexmap::IndexMap;
use serde::Serialize;

use super::{Report, Status, own_frame, terminal};
use crate::text::{count, printable};
use shakedown_evidence::Outcome;

const WORST_FIRST: [Outcome; 13] = [
    Outcome::WrongResult,
    Outcome::Damaged,
    Outcome::Crash,
    Outcome::Hang,
    Outcome::Killed,
    Outcome::VagueError,
    Outcome::Unverified,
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
    /// The sites at which each failure gave a clear error or a recovery.
    pub handled_well: usize,
    /// For the budget, as `call from function at file:line`.
    pub left_out: Vec<String>,
    pub seed: u64,
}

/// A crash that names its cause ranks after one that does not.
pub fn severity(report: &Report) -> (usize, bool) {
    let place = WORST_FIRST
        .iter()
        .position(|&outcome| outcome == report.outcome);
    (place.unwrap_or(0), report.raises.is_some())
}

/// Each report is named by its fault. With `findings_only`, those that passed are left out.
pub fn table(reports: &[Report], findings_only: bool, verbose: bool) -> String {
    let shown = reports
        .iter()
        .filter(|report| verbose || !(findings_only && report.passed));
    let is_finding = |report: &Report| {
        matches!(report.status(), Status::Failed | Status::Unverified)
            && report.outcome.is_verdict()
            && !verbose
    };
    let mut groups = IndexMap::<_, Vec<&Report>>::new();
    for (index, report) in shown.enumerate() {
        let key = cause(report).filter(|_| is_finding(report)).ok_or(index);
        groups.entry(key).or_default().push(report);
    }
    let row = |group: &Vec<&Report>| match is_finding(group[0]) {
        true => terminal::finding(group[0], &group[1..]),
        false => terminal::render(group[0], verbose),
    };
    groups.values().map(row).collect()
}

/// What findings share if one change would mend them all: a habit, or the place of a crash.
fn cause(report: &Report) -> Option<String> {
    let place = || own_frame(&report.backtrace).map(|frame| format!("{:?} {frame}", report.signal));
    report
        .raises
        .clone()
        .or_else(|| report.script_line.clone())
        .or_else(place)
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
