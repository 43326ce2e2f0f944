//! One result in full. `maud` escapes the markup in a text, and `printable` its control characters.

use maud::{Markup, html};

use crate::grid::{label, mark};
use crate::own_frame;
use crate::text::{count, printable};
use crate::{FaultReport, Frame, Report, Status};

/// Runaway recursion leaves thousands.
const MAX_FRAMES: usize = 64;

pub fn badge(status: Status, label: &str) -> Markup {
    html! {
        span.badge.(status.word()) { span role="img" aria-label=(status.word()) { (mark(status)) } (label) }
    }
}

pub fn render(index: usize, report: &Report, unfolded: bool) -> Markup {
    let gpu = report.card.as_ref().unwrap_or(&report.gpu);
    // With no crash to point at, the call whose error was mishandled is the thing to mend.
    let is_only_lead = report.went_wrong() && report.backtrace.is_empty();
    html! {
        details.result open[unfolded] {
            summary { (badge(report.status(), &label(report))) " " b { (printable(&report.name)) } }
            // A browser unfolds what a link leads into.
            dl id={ "result-" (index) } tabindex="-1" {
                (prose("About", &report.about))
                (prose("Why", [&report.reason]))
                (prose("Expected", report.surprise()))
                (prose("Unmet", &report.unmet))
                (verbatim("Message", &report.message))
                (prose("Where", &report.script_line))
                @if report.outcome.is_verdict() && !report.faults.is_empty() {
                    dt { "Hits" }
                    dd { @for fault in &report.faults { (hits(fault, is_only_lead)) } }
                }
                @if !report.backtrace.is_empty() {
                    dt { "Backtrace" }
                    dd { (backtrace(&report.backtrace)) }
                }
                @for (threads, frames) in report.waiting_groups() {
                    dt { "Waiting" }
                    dd { p { (printable(&threads)) } (backtrace(frames)) }
                }
                (prose("Notes", &report.notes))
                (prose("Advice", report.advice()))
                (verbatim("Paste", report.paste()))
                dt { "Replay" }
                dd { pre.replay { (printable(&report.replay)) } }
                (verbatim("Command", report.command.lines()))
                @if report.output != report.message.as_slice() { (verbatim("Output", &report.output)) }
                (prose("Kept in", report.kept.as_ref().map(|dir| dir.to_string_lossy())))
                (prose("Source", &report.source))
                (prose("Run", [format!("{:.2} s; GPU: {gpu}", report.seconds)]))
            }
        }
    }
}

fn hits(fault: &FaultReport, unfolded: bool) -> Markup {
    let first = fault.first_hit.as_ref().or(fault.first_notice.as_ref());
    html! {
        p {
            b { (fault.name) } ": "
            @match (fault.hits, fault.notices) {
                (0, 0) => "never met",
                (hits, 0) => (count(hits, "hit")),
                (hits, notices) => { (count(hits, "hit")) ", " (count(notices, "notice")) }
            }
            @if let Some(first) = first { "; first " code { (printable(&first.to_string())) } }
        }
        @if let Some(first) = first.filter(|first| !first.backtrace.is_empty()) {
            details open[unfolded] { summary.faint { "Where it was met" } (backtrace(&first.backtrace)) }
        }
    }
}

fn backtrace(frames: &[Frame]) -> Markup {
    let own = own_frame(frames);
    html! {
        @if !frames.is_empty() {
            ol.frames start="0" {
                @for frame in frames.iter().take(MAX_FRAMES) {
                    li.own[own.is_some_and(|own| std::ptr::eq(own, frame))] title=[frame.file.as_deref().map(printable)] {
                        (printable(&with_short_path(frame).to_string()))
                    }
                }
            }
            @if frames.len() > MAX_FRAMES { p.faint { "and " (frames.len() - MAX_FRAMES) " more" } }
        }
    }
}

fn with_short_path(frame: &Frame) -> Frame {
    let tail = |file: &String| match file.rmatch_indices('/').nth(2) {
        Some((slash, _)) if slash > 0 => format!("…{}", &file[slash..]),
        _ => file.clone(),
    };
    Frame {
        file: frame.file.as_ref().map(tail),
        ..frame.clone()
    }
}

fn prose(title: &str, texts: impl IntoIterator<Item = impl AsRef<str>>) -> Markup {
    let mut texts = texts.into_iter().peekable();
    html! {
        @if texts.peek().is_some() {
            dt { (title) }
            dd { @for text in texts { p { (printable(&text.as_ref().trim_end().replace('\n', " "))) } } }
        }
    }
}

/// With `<br>` for a line's end, so that no text starts a line if the page goes to a CI log.
fn verbatim(title: &str, lines: impl IntoIterator<Item = impl AsRef<str>>) -> Markup {
    let mut lines = lines.into_iter().peekable();
    html! {
        @if lines.peek().is_some() {
            dt { (title) }
            dd { pre { @for line in lines { (printable(line.as_ref())) br; } } }
        }
    }
}
