//! Results for a person to read. They have colours, which the stream strips where it should.

use std::fmt::Write;

use anstyle::{AnsiColor, Style};

use super::own_code::{is_the_programs, own_frame};
use super::{FaultReport, Frame, Report, Status, Summary};
use crate::text::{count, printable};
use shakedown_evidence::Outcome;

pub const GOOD: Style = AnsiColor::Green.on_default().bold();
pub const BAD: Style = AnsiColor::Red.on_default().bold();
pub const DOUBTFUL: Style = AnsiColor::Yellow.on_default().bold();
pub const FAINT: Style = Style::new().dimmed();

const MAX_FRAMES: usize = 12;

/// A headline and the program's own line; for a finding, or with `verbose`, all the details.
pub fn render(report: &Report, verbose: bool) -> String {
    let mut page = Page::headed(report);
    match report.status() {
        Status::Skipped => page.row("why", &report.reason),
        Status::Passed | Status::Known if !verbose => {
            if matches!(
                report.outcome,
                Outcome::Crash
                    | Outcome::Killed
                    | Outcome::Hang
                    | Outcome::WrongResult
                    | Outcome::Damaged
                    | Outcome::Unverified
            ) {
                page.row("why", &report.reason);
            }
            page.rows("said", &report.message);
            page.rows(
                "not met",
                report
                    .faults
                    .iter()
                    .filter(|fault| fault.hits + fault.notices == 0)
                    .map(|fault| fault.name),
            );
        }
        _ => page.details(report),
    }
    page.0
}

/// A finding in a few rows: what happened, where, and what to do. `alike` have the same cause.
pub fn finding(report: &Report, alike: &[&Report]) -> String {
    let mut page = Page::headed(report);
    for (label, texts) in essentials(report)
        .into_iter()
        .filter(|(label, _)| *label != "paste" || report.raises.is_none())
    {
        page.rows(label, texts);
    }
    page.rows("also under", alike.iter().map(|other| &other.name));
    let flag = |habit| format!("if that is how it reports errors, say so with --raises {habit}");
    page.rows("habit", report.raises.as_ref().map(flag));
    page.0 + "\n"
}

/// The same rows, for where there are no colours and no columns.
pub fn gist(report: &Report) -> String {
    let expected = ("expected", Vec::from_iter(report.surprise()));
    let mut rows = Vec::from(essentials(report));
    rows.insert(1, expected);
    let lines = rows.iter().flat_map(|(label, texts)| {
        texts
            .iter()
            .map(move |text| format!("{label}: {}", printable(text)))
    });
    Vec::from_iter(lines).join("\n")
}

fn essentials(report: &Report) -> [(&'static str, Vec<String>); 7] {
    let place = |label, frames: &[Frame]| own_frame(frames).map(|frame| format!("{label} {frame}"));
    let hit = report
        .faults
        .iter()
        .find_map(|fault| fault.first_hit.as_ref());
    let met = hit.and_then(|hit| {
        place(format!("{} was called from", hit.call), &hit.backtrace)
            .filter(|_| !hit.call.starts_with("SIG"))
    });
    let waiting = report
        .waiting
        .first()
        .and_then(|thread| place("it waits in".into(), &thread.backtrace));
    // The interpreter's own frames mean nothing to a script's author.
    let places = match &report.script_line {
        Some(line) => [Some(format!("it was raised in {line}")), None, None],
        None => [place("it died in".into(), &report.backtrace), waiting, met],
    };
    [
        ("why", vec![report.reason.clone()]),
        ("unmet", report.unmet.clone()),
        ("said", Vec::from_iter(report.message.clone())),
        ("where", places.into_iter().flatten().collect()),
        ("advice", report.advice().map(String::from).collect()),
        ("paste", Vec::from_iter(report.paste())),
        ("replay", vec![report.replay.clone()]),
    ]
}

/// All the details, without colours.
pub fn plain(report: &Report) -> String {
    anstream::adapter::strip_str(&render(report, true)).to_string()
}

pub fn summary(summary: &Summary) -> String {
    let style = match summary.worst() {
        Status::Failed => BAD,
        Status::Unsupported | Status::Unverified | Status::Skipped | Status::Known => DOUBTFUL,
        Status::Passed => GOOD,
    };
    format!("{style}Summary{style:#} {summary} {}\n", summary.setting())
}

struct Page(String);

impl Page {
    fn headed(report: &Report) -> Self {
        let (label, style) = match report.status() {
            Status::Passed => ("PASS", GOOD),
            Status::Known => ("KNOWN", DOUBTFUL),
            Status::Failed => ("FAIL", BAD),
            Status::Skipped => ("SKIP", DOUBTFUL),
            Status::Unsupported => ("UNSUP", DOUBTFUL),
            Status::Unverified => ("UNSURE", DOUBTFUL),
        };
        let (outcome, name, seconds, gpu) = (
            report.outcome,
            printable(&report.name),
            report.seconds,
            printable(&report.gpu),
        );
        Self(format!(
            "{style}{label:>7}{style:#} {outcome:<14} {name} {FAINT}({seconds:.2} s, {gpu} GPU){FAINT:#}\n"
        ))
    }

    fn details(&mut self, report: &Report) {
        self.row("why", &report.reason);
        self.rows("expected", report.surprise());
        self.rows("unmet", &report.unmet);
        self.rows("said", &report.message);
        self.rows("where", &report.script_line);
        if report.outcome.is_verdict() {
            report
                .faults
                .iter()
                .for_each(|fault| self.fault(fault, report.outcome));
        }
        self.backtrace("stack", &report.backtrace);
        for (threads, backtrace) in report.waiting_groups() {
            self.row("waiting", threads);
            self.backtrace("", backtrace);
        }
        self.rows("note", &report.notes);
        self.rows("output", &report.output);
        self.rows("advice", report.advice());
        self.rows("paste", report.paste());
        self.rows(
            "kept",
            report.kept.as_ref().map(|dir| dir.to_string_lossy()),
        );
        self.row("replay", &report.replay);
        self.0.push('\n');
    }

    fn fault(&mut self, fault: &FaultReport, outcome: Outcome) {
        match (&fault.first_hit, &fault.first_notice) {
            (Some(hit), _) => {
                self.row(
                    "hit",
                    format!("{}, {}; first {hit}", fault.name, count(fault.hits, "time")),
                );
                // Here the call whose error was ignored is the thing to mend.
                if matches!(
                    outcome,
                    Outcome::WrongResult
                        | Outcome::Damaged
                        | Outcome::Unverified
                        | Outcome::VagueError
                ) {
                    self.backtrace("", &hit.backtrace);
                }
            }
            (None, Some(notice)) => self.row("notice", format!("{}; first {notice}", fault.name)),
            (None, None) => self.row("not met", fault.name),
        }
    }

    fn backtrace(&mut self, label: &str, frames: &[Frame]) {
        // The innermost frames of an abort are the runtime's, and the program's own come later.
        let own = frames.iter().position(is_the_programs).unwrap_or(0);
        let skipped = own.saturating_sub(MAX_FRAMES / 3);
        let shown = frames.iter().enumerate().skip(skipped).take(MAX_FRAMES);
        self.rows(
            label,
            shown.map(|(depth, frame)| format!("#{depth} {frame}")),
        );
    }

    fn row(&mut self, label: &str, text: impl AsRef<str>) {
        // The bar also keeps a program's line from starting a line of a CI log.
        let _ = writeln!(
            self.0,
            "{FAINT}{label:>12} │{FAINT:#} {}",
            printable(text.as_ref())
        );
    }

    fn rows(&mut self, label: &str, texts: impl IntoIterator<Item = impl AsRef<str>>) {
        for (index, text) in texts.into_iter().enumerate() {
            self.row(if index == 0 { label } else { "" }, text);
        }
    }
}
