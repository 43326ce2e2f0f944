//! The page: the totals, the grid, and the list of what did not pass.

use maud::{DOCTYPE, Markup, PreEscaped, html};

use super::result::{self, badge};
use crate::audit::severity;
use crate::grid::{Cell, Grid, faults_of, label, mark};
use crate::text::{count, printable, shorten};
use crate::{Report, Status, Summary};

const STYLE: &str = include_str!("style.css");
const POLICY: &str =
    "default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'";

/// The page lists this many results of each status. The rest are in the grid.
const MOST_LISTED: usize = 200;
/// In a fuller cell, only the first result starts unfolded.
const MOST_UNFOLDED: usize = 4;
/// More columns than this take room from the panel.
const MOST_BESIDE_A_FULL_PANEL: usize = 3;

pub fn render(reports: &[Report], summary: &Summary) -> String {
    let grid = Grid::of(reports);
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta http-equiv="Content-Security-Policy" content=(POLICY);
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { "shakedown: " (summary) }
                style { (PreEscaped(STYLE)) }
            }
            body.wide[grid.columns.len() > MOST_BESIDE_A_FULL_PANEL] {
                main {
                    (totals(reports.len(), summary))
                    (table(&grid))
                }
                (overview(reports))
            }
        }
    };
    page.into_string() + "\n"
}

fn totals(runs: usize, summary: &Summary) -> Markup {
    let is_shown = |status: &Status| {
        summary.count(*status) > 0 || matches!(status, Status::Failed | Status::Passed)
    };
    html! {
        header {
            h1 { "shakedown" }
            p.faint { (count(runs as u64, "result")) " " (summary.setting()) }
        }
        nav.totals aria-label="Totals" {
            @for status in Status::ALL.into_iter().filter(is_shown) {
                @let number = summary.count(status);
                a.(if number > 0 { status.word() } else { "none" }) href={ "#" (status.word()) } {
                    b { (number) } " " (status.word())
                }
            }
            @if summary.not_run > 0 {
                span.none { b { (summary.not_run) } " not run" }
            }
        }
    }
}

fn table(grid: &Grid) -> Markup {
    html! {
        .grid {
            table aria-label="Results by program and fault" {
                thead { tr {
                    th.faint scope="col" { (grid.corner) }
                    @for column in &grid.columns { th scope="col" { (heading(column)) } }
                } }
                tbody {
                    @for (index, row) in grid.rows.iter().enumerate() {
                        tr {
                            th scope="row" { (heading(row)) }
                            @for place in grid.row(index) {
                                td { @if let Some(filled) = place { (cell(filled)) } }
                            }
                        }
                    }
                }
            }
        }
    }
}

/// With a line for each of several faults.
fn heading(text: &str) -> Markup {
    html! { @for line in text.split_inclusive(" + ") { span { (printable(line)) } } }
}

/// The panel follows its link in the document, so that the Tab key goes in and comes back out.
fn cell(cell: &Cell) -> Markup {
    let id = cell.reports[0].0;
    let title = format!("{} under {}", printable(cell.program), cell.faults);
    html! {
        a.cell id={ "cell-" (id) } href={ "#open-" (id) } {
            @for tally in cell.tallies() {
                span {
                    (badge(tally.status, &tally.label))
                    @if tally.count > 1 { " " small { "×" (tally.count) } }
                }
            }
        }
        section.panel id={ "open-" (id) } tabindex="-1" aria-label=(title) {
            header {
                h2 { (title) }
                a.close href={ "#cell-" (id) } { "Close" }
            }
            @for (position, &(index, report)) in cell.reports.iter().enumerate() {
                (result::render(index, report, position == 0 || cell.reports.len() <= MOST_UNFOLDED))
            }
        }
    }
}

fn overview(reports: &[Report]) -> Markup {
    let mut sorted: Vec<_> = reports.iter().enumerate().collect();
    sorted.sort_by_key(|(_, report)| (report.status(), severity(report)));
    html! {
        aside aria-label="Overview" {
            p.faint { "Choose a cell to see the message, the hits, the backtrace and the replay command. An empty cell was not tested." }
            @for group in sorted.chunk_by(|a, b| a.1.status() == b.1.status()) {
                @let status = group[0].1.status();
                section id=(status.word()) {
                    h2 { (mark(status)) " " (group.len()) " " (status.word()) }
                    p.faint { (meaning(status)) }
                    ul {
                        @for &(index, report) in group.iter().take(MOST_LISTED) { (entry(index, report)) }
                    }
                    @if group.len() > MOST_LISTED {
                        p.faint { "The other " (group.len() - MOST_LISTED) " are in the grid." }
                    }
                }
            }
        }
    }
}

fn entry(index: usize, report: &Report) -> Markup {
    let gist = match (report.status(), &report.message) {
        (Status::Passed, Some(message)) => message.clone(),
        _ => report.complaint(),
    };
    html! {
        li {
            a href={ "#result-" (index) } {
                (badge(report.status(), &label(report))) " "
                b { (printable(&shorten(&report.name, 120))) }
                span.faint {
                    (printable(&report.program)) " under " (faults_of(report)) ": " (printable(&shorten(&gist, 200)))
                }
            }
        }
    }
}

fn meaning(status: Status) -> &'static str {
    match status {
        Status::Failed => "The program did not do what was expected of it.",
        Status::Unsupported => {
            "The harness could not do its part. These say nothing about the program."
        }
        Status::Unverified => "The program claimed success, and the evidence does not decide.",
        Status::Known => "Wrong today, as the scenario records, and still to be mended.",
        Status::Skipped => "Not tested: something was missing, or the program never met the fault.",
        Status::Passed => "The program did what was expected of it.",
    }
}
