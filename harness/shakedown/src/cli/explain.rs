//! `shakedown explain`.

use std::path::PathBuf;

use anstyle::Style;
use shakedown_explain::{Explanation, Finding, Quote, Reproduction, explain};
use shakedown_run::{Context, Result};
use shakedown_scenario::text::{count, printable, shell_line};

use super::flags::JsonFlag;
use super::input;
use crate::exit::FINDING;

const BOLD: Style = Style::new().bold();

#[derive(clap::Args)]
pub struct Arguments {
    /// A job's output or a system log, plain or gzip [default: standard input]
    log: Option<PathBuf>,
    #[command(flatten)]
    json: JsonFlag,
}

pub fn main(arguments: Arguments) -> Result<u8> {
    let (name, log) = input::open(arguments.log.as_deref(), &arguments.json, "log")?;
    let explanation = explain(log).cannot(format!("read {name}"))?;
    let text = render(&explanation);
    arguments.json.present(&text, &explanation)?;
    let has_failed = explanation.finding != Finding::NoFailure;
    Ok(if has_failed { FINDING } else { 0 })
}

fn render(explanation: &Explanation) -> String {
    let cause = explanation.cause.unwrap_or_default();
    let summary = explanation.summary.unwrap_or_default();
    let mut lines = vec![match explanation.finding {
        Finding::Stated => format!("{BOLD}cause: {cause}{BOLD:#}\n  {summary}"),
        Finding::Likely => format!("{BOLD}likely cause: {cause}{BOLD:#}\n  {summary}"),
        Finding::Undecided => {
            format!("{BOLD}the log cannot decide{BOLD:#}: these lines have several causes")
        }
        Finding::Unexplained => {
            format!("{BOLD}no known cause{BOLD:#}: the job failed, and nothing known shows why")
        }
        Finding::NoFailure => format!(
            "no sign of a failure in {}",
            count(explanation.lines, "line")
        ),
    }];
    let mut section = |title: &str, body: Vec<String>| {
        if !body.is_empty() {
            lines.push(format!("\n{BOLD}{title}{BOLD:#}"));
            lines.extend(body.iter().map(|line| format!("  {}", printable(line))));
        }
    };
    let decoded = explanation
        .decoded
        .iter()
        .map(|code| format!("{} (line {}): {}", code.code, code.line, code.meaning));
    let candidates = explanation.candidates.iter().flat_map(|candidate| {
        let command = candidate
            .reproduce
            .as_ref()
            .map(|how| format!("  {}", command(how)));
        [format!("{}: {}", candidate.cause, candidate.summary)]
            .into_iter()
            .chain(command)
    });
    let cut = "The archive is cut short, so the log's end is missing.";
    let cut = explanation.truncated.then(|| cut.into());
    let remedy = explanation.remedy.map(String::from);
    let reproduction = explanation.reproduce.as_ref().map(command);
    let also = if cause.is_empty() { "" } else { " also" };
    section("shown by", quotes(&explanation.evidence));
    section("codes", decoded.collect());
    section("what to do", Vec::from_iter(remedy));
    section("to reproduce it", Vec::from_iter(reproduction));
    section(&format!("it may{also} be"), candidates.collect());
    section("set aside", quotes(&explanation.dismissed));
    section("note", cut.into_iter().collect());
    lines.join("\n") + "\n"
}

fn quotes(quotes: &[Quote]) -> Vec<String> {
    let width = quotes.last().map_or(0, |last| last.line.to_string().len());
    let lines = |quote: &Quote| {
        let note = quote.note.map(|note| format!("{:width$} = {note}", ""));
        [format!("{:width$} | {}", quote.line, quote.text)]
            .into_iter()
            .chain(note)
    };
    quotes.iter().flat_map(lines).collect()
}

fn command(how: &Reproduction) -> String {
    let fault = shell_line([&how.fault]);
    match how.ranks {
        Some(ranks) => format!("shakedown run --fault {fault} --ranks {ranks} -- COMMAND"),
        None => format!("shakedown run --fault {fault} -- COMMAND"),
    }
}
