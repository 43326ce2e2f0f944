//! Results by program and fault. Each is in exactly one cell, and the worst come first.

use std::collections::BTreeMap;

use super::audit::severity;
use super::{Report, Status};
use shakedown_evidence::Outcome;

pub struct Grid<'a> {
    /// What the rows are.
    pub corner: &'static str,
    pub rows: Vec<String>,
    pub columns: Vec<String>,
    cells: BTreeMap<(usize, usize), Cell<'a>>,
}

pub struct Cell<'a> {
    pub program: &'a str,
    pub faults: String,
    /// Each with its index among all the reports.
    pub reports: Vec<(usize, &'a Report)>,
}

/// Results of a cell that read the same.
pub struct Tally {
    pub status: Status,
    pub label: String,
    pub count: usize,
}

impl<'a> Grid<'a> {
    /// The longer axis runs down the page, so that 30 faults need no sideways scrolling.
    pub fn of(reports: &'a [Report]) -> Self {
        let (programs, program_of) = axis(reports, |report| report.program.clone());
        let (faults, fault_of) = axis(reports, faults_of);
        let by_program = programs.len() > faults.len();
        let mut cells = BTreeMap::new();
        for (index, report) in reports.iter().enumerate() {
            let (program, fault) = (program_of[index], fault_of[index]);
            let place = if by_program {
                (program, fault)
            } else {
                (fault, program)
            };
            let empty = || Cell {
                program: &report.program,
                faults: faults[fault].clone(),
                reports: Vec::new(),
            };
            cells
                .entry(place)
                .or_insert_with(empty)
                .reports
                .push((index, report));
        }
        for cell in cells.values_mut() {
            cell.reports
                .sort_by_key(|(_, report)| (report.status(), severity(report)));
        }
        let (corner, rows, columns) = if by_program {
            ("program", programs, faults)
        } else {
            ("fault", faults, programs)
        };
        Self {
            corner,
            rows,
            columns,
            cells,
        }
    }

    pub fn row(&self, row: usize) -> impl Iterator<Item = Option<&Cell<'a>>> {
        (0..self.columns.len()).map(move |column| self.cells.get(&(row, column)))
    }
}

impl Cell<'_> {
    pub fn tallies(&self) -> impl Iterator<Item = Tally> {
        let kind = |(_, report): &(usize, &Report)| (report.status(), report.outcome);
        let alike = self.reports.chunk_by(move |a, b| kind(a) == kind(b));
        alike.map(|alike| Tally {
            status: alike[0].1.status(),
            label: label(alike[0].1),
            count: alike.len(),
        })
    }
}

/// The outcome, with a word more where alone it would give the wrong idea of how it counts.
pub fn label(report: &Report) -> String {
    let outcome = report.outcome;
    match report.status() {
        Status::Known => format!("known {outcome}"),
        Status::Passed
            if report.went_wrong()
                || matches!(outcome, Outcome::NotTriggered | Outcome::Unverified) =>
        {
            format!("expected {outcome}")
        }
        Status::Failed if outcome.is_verdict() && !report.went_wrong() => {
            format!("failed: {outcome}")
        }
        _ => outcome.to_string(),
    }
}

/// Tells a status without colour.
pub fn mark(status: Status) -> char {
    match status {
        Status::Failed => '✗',
        Status::Unsupported | Status::Unverified => '?',
        Status::Known => '!',
        Status::Skipped => '–',
        Status::Passed => '✓',
    }
}

/// Faults that are given together have one verdict, and so one heading.
pub fn faults_of(report: &Report) -> String {
    let mut names: Vec<_> = report.faults.iter().map(|fault| fault.name).collect();
    names.sort_unstable();
    names.dedup();
    if names.is_empty() {
        "no fault".into()
    } else {
        names.join(" + ")
    }
}

/// The headings, and each report's position among them.
fn axis(reports: &[Report], heading: impl Fn(&Report) -> String) -> (Vec<String>, Vec<usize>) {
    let own: Vec<_> = reports.iter().map(heading).collect();
    let mut worst = BTreeMap::new();
    for (heading, report) in own.iter().zip(reports) {
        let status = worst.entry(heading).or_insert(Status::Passed);
        *status = report.status().min(*status);
    }
    let mut headings: Vec<_> = worst.keys().copied().collect();
    headings.sort_by_key(|heading| worst[heading]);
    let positions: BTreeMap<_, _> = headings.iter().copied().zip(0..).collect();
    (
        headings.into_iter().cloned().collect(),
        own.iter().map(|heading| positions[heading]).collect(),
    )
}
