//! `shakedown lint`.

use std::io::Read;
use std::path::{Path, PathBuf};

use clap::builder::PossibleValuesParser;
use shakedown_lint::{Finding, MOST_BYTES, Rule, ask_sbatch, lint};
use shakedown_report::terminal::BAD;
use shakedown_run::{Context, Error, Result};
use shakedown_scenario::text::{count, printable, shorten};

use super::flags::JsonFlag;
use super::input;
use crate::exit::FINDING;

const WIDEST_LINE: usize = 400;

#[derive(clap::Args)]
pub struct Arguments {
    /// A Slurm batch script; `-` is standard input
    script: PathBuf,
    /// Also ask `sbatch --test-only` about the site's partitions and limits; nothing is submitted
    #[arg(long, visible_alias = "site")]
    test_only: bool,
    /// Leave out a rule's findings
    #[arg(long, value_name = "RULE", hide_possible_values = true)]
    #[arg(value_parser = PossibleValuesParser::new(Rule::ALL.iter().map(|rule| rule.name())))]
    allow: Vec<String>,
    #[command(flatten)]
    json: JsonFlag,
}

pub fn main(arguments: Arguments) -> Result<u8> {
    let (name, file) = input::open(Some(&arguments.script), &arguments.json, "script")?;
    let mut script = Vec::new();
    file.take(MOST_BYTES + 1)
        .read_to_end(&mut script)
        .cannot(format!("read {name}"))?;
    if script.len() as u64 > MOST_BYTES {
        return Err(Error::Usage(format!(
            "{name} is over {} MiB, Slurm's limit for a batch script",
            MOST_BYTES >> 20
        )));
    }
    let here = Path::new(".");
    let mut report = lint(&script, &[here, arguments.script.parent().unwrap_or(here)]);
    if arguments.test_only {
        ask_sbatch(&script, &mut report).cannot("ask `sbatch --test-only`")?;
    }
    let is_allowed = |it: &Finding| arguments.allow.iter().any(|rule| rule == it.rule.name());
    report.findings.retain(|finding| !is_allowed(finding));

    let name = printable(&name);
    let findings = &report.findings;
    let mut text: String = findings.iter().map(|it| render(&name, it)).collect();
    text += &format!("{name}: {}\n", count(findings.len() as u64, "finding"));
    arguments.json.present(&text, &report)?;
    Ok(if findings.is_empty() { 0 } else { FINDING })
}

fn render(name: &str, finding: &Finding) -> String {
    let show = |text: &str| printable(&shorten(text, WIDEST_LINE));
    let (line, rule, message) = (finding.line, finding.rule.name(), show(&finding.message));
    let fix = finding.fix.iter().flat_map(|fix| fix.lines());
    let fix: String = fix.map(|line| format!("  + {}\n", show(line))).collect();
    format!(
        "{name}:{line}: {BAD}{rule}{BAD:#}: {message}\n  - {}\n{fix}\n",
        show(&finding.text)
    )
}
