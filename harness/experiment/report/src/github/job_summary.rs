//! The job summary: the totals, the grid, and the details of what did not pass.
//!
//! Other people's text stands only in HTML blocks of one line, inside which Markdown means nothing,
//! and there in `<code>` or `<pre>`, where GitHub makes no link, mention or emoji.

use maud::{Markup, html};

use crate::audit::severity;
use crate::grid::{Grid, label};
use crate::text::{count, printable, shorten};
use crate::{Report, Status, Summary, terminal};

/// GitHub drops a step's whole summary if it is any larger.
pub const SUMMARY_LIMIT: usize = 1 << 20;

/// Markdown of at most `room` bytes. Whole blocks are left out, and it says so.
pub fn job_summary(reports: &[Report], summary: &Summary, room: usize) -> String {
    const ROOM_FOR_THE_APOLOGY: usize = 100;
    let mut text = format!("\n### {} shakedown: {summary}\n\n", sign(summary.worst()));
    let room = room.saturating_sub(ROOM_FOR_THE_APOLOGY);
    if text.len() > room {
        return String::new();
    }
    let mut add = |block: Markup, most: usize| {
        let fits = text.len() + block.0.len() + 2 <= most;
        if fits {
            text += &(block.0 + "\n\n");
        }
        fits
    };
    let setting =
        html! { p { (count(reports.len() as u64, "result")) " " code { (summary.setting()) } } };
    let mut is_whole = add(setting, room);
    // The grid may not crowd the failures out.
    is_whole &= add(table(&Grid::of(reports)), room / 2);

    let mut notable: Vec<_> = reports
        .iter()
        .filter(|report| report.status() != Status::Passed)
        .collect();
    notable.sort_by_key(|report| (report.status(), severity(report)));
    is_whole &= notable.into_iter().all(|report| add(details(report), room));
    if !is_whole {
        text += "The rest is past GitHub's limit for a summary: see the log, or use `--html`.\n";
    }
    text
}

fn table(grid: &Grid) -> Markup {
    html! {
        table {
            tr {
                th { (grid.corner) }
                @for column in &grid.columns { th { code { (printable(column)) } } }
            }
            @for (index, row) in grid.rows.iter().enumerate() {
                tr {
                    th align="left" { code { (printable(row)) } }
                    @for cell in grid.row(index) {
                        td {
                            @for tally in cell.iter().flat_map(|cell| cell.tallies()) {
                                (sign(tally.status)) " " (tally.label)
                                @if tally.count > 1 { " ×" (tally.count) }
                                br;
                            }
                        }
                    }
                }
            }
        }
    }
}

fn details(report: &Report) -> Markup {
    html! {
        details {
            summary {
                (sign(report.status())) " " (label(report)) " "
                code { (printable(&shorten(&report.name, 200))) }
            }
            pre { @for line in terminal::plain(report).trim_end().lines().skip(1) { (line) br; } }
        }
    }
}

fn sign(status: Status) -> &'static str {
    match status {
        Status::Failed => "❌",
        Status::Unsupported | Status::Unverified => "❓",
        Status::Known => "⚠️",
        Status::Skipped => "➖",
        Status::Passed => "✅",
    }
}
