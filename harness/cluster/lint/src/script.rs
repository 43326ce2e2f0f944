//! Walks a script: its form, where its header ends, and what only looks like a directive.

use std::path::Path;

use crate::directive::{Directive, OLD_PREFIX, PREFIX};
use crate::finding::{Finding, Mistake, Report, Rule, Setting};
use crate::{request, shell, typing};

/// Slurm's own default limit.
pub const MOST_BYTES: u64 = 4 << 20;

/// Nobody reads more findings than this, and a file that has them is no batch script.
const MOST_FINDINGS: usize = 200;

/// `folders` are those that the script may be submitted from.
pub fn lint(script: &[u8], folders: &[&Path]) -> Report {
    let (mut text, ..) = encoding_rs::UTF_8.decode(script);
    if !text.contains('\n') {
        text = text.replace('\r', "\r\n").into();
    }
    let lines: Vec<_> = text.lines().collect();
    let is_command = |line: &&str| {
        !line.trim_ascii_start().is_empty() && !line.trim_ascii_start().starts_with('#')
    };
    let header_end = lines.iter().position(is_command).unwrap_or(lines.len());
    let body = shell::read(&lines);

    let mut findings = form(script, &text, &lines);
    let mut mended = Vec::new();
    for (index, &line) in lines[..header_end].iter().enumerate() {
        if findings.len() >= MOST_FINDINGS {
            break;
        }
        let disguise = disguised(line);
        let meant = disguise.as_ref().and_then(|mistake| mistake.fix.as_deref());
        let (mistakes, fixed) = typing::mend(meant.unwrap_or(line));
        let disguise = disguise.map(|mistake| Mistake {
            fix: Some(fixed.clone()),
            ..mistake
        });
        findings.extend(
            disguise
                .into_iter()
                .chain(mistakes)
                .map(|mistake| mistake.at(index + 1, line)),
        );
        mended.push(fixed);
    }
    findings.extend(too_late(&lines, header_end, &body.comments));
    let requested = request::check(&settings(&mended), &body.commands, &lines, folders);
    findings.extend(
        requested
            .into_iter()
            .map(|(line, mistake)| mistake.at(line, lines[line - 1])),
    );
    findings.sort_by_key(|finding| finding.line);
    findings.truncate(MOST_FINDINGS);
    Report {
        findings,
        header: settings(&lines[..header_end]),
    }
}

/// What makes `sbatch` refuse the file before it reads a directive.
fn form(script: &[u8], text: &str, lines: &[&str]) -> Vec<Finding> {
    let mut findings = Vec::new();
    if !script.starts_with(b"#!") {
        let shebang = lines
            .iter()
            .take(20)
            .map(|line| line.trim())
            .find(|line| line.starts_with("#!"));
        let message = match shebang {
            Some(_) if text.starts_with("#!") => {
                "a byte-order mark stands before `#!`; save the file as plain UTF-8"
            }
            Some(_) => "`#!` must be the very first two characters of the file",
            None => "the first line must name the script's interpreter",
        };
        let mistake =
            Rule::MissingShebang.broken(message, shebang.unwrap_or("#!/bin/bash").to_owned());
        findings.push(mistake.at(1, lines.first().unwrap_or(&"")));
    }
    if let Some(index) = text
        .split_inclusive('\n')
        .position(|line| line.ends_with("\r\n"))
    {
        let message =
            "lines must end in LF alone, with no CR; `dos2unix` or `mac2unix` mends the file";
        findings.push(
            Rule::DosLineEndings
                .broken(message, lines[index].to_owned())
                .at(index + 1, lines[index]),
        );
    }
    findings
}

/// A comment that was meant for a directive. `##SBATCH` is the usual way to turn one off.
fn disguised(line: &str) -> Option<Mistake> {
    let unindented = line.trim_start();
    if unindented.starts_with(PREFIX) || unindented.starts_with(OLD_PREFIX) {
        let message = "sbatch ignores a directive that does not begin its line";
        return (unindented != line)
            .then(|| Rule::IndentedDirective.broken(message, unindented.to_owned()));
    }
    let (word, options) = unindented
        .strip_prefix('#')?
        .trim_start()
        .split_once([' ', '\t'])?;
    let is_near = word.len() <= 8 && strsim::osa_distance(&word.to_uppercase(), &PREFIX[1..]) <= 1;
    let meant = format!("{PREFIX} {}", options.trim_start());
    let is_prose = || {
        let directive = Directive::read(&meant);
        !options.trim_start().starts_with('-') || directive.is_none_or(|it| it.options().next().is_none())
            // `# sbatch -p gpu job.sh` tells people how to submit the script.
            || (word == "sbatch" && !unindented.starts_with("#s"))
    };
    if !is_near || word.starts_with('#') || is_prose() {
        return None;
    }
    let message =
        "sbatch takes this for a comment; if it is meant to be off, begin it with `##SBATCH`";
    Some(Rule::MisspeltPrefix.broken(message, meant))
}

fn too_late(lines: &[&str], header_end: usize, comments: &[usize]) -> Option<Finding> {
    let is_directive = |index: &usize| {
        let directive = Directive::read(lines[*index].trim_start());
        *index > header_end
            && directive.is_some_and(|it| it.words.iter().any(|word| word.text.starts_with('-')))
    };
    let late: Vec<_> = comments.iter().copied().filter(is_directive).collect();
    let (&first, command) = (late.first()?, header_end + 1);
    let ignored = match late.len() {
        1 => "this directive is".into(),
        count => format!("this directive and {} more are", count - 1),
    };
    let message =
        format!("{ignored} ignored: the header ends at the first command, on line {command}");
    let moved = late
        .iter()
        .take(MOST_FINDINGS)
        .map(|&index| typing::mend(lines[index].trim_start()).1);
    let fix: Vec<_> = moved.chain([lines[header_end].into()]).collect();
    Some(
        Rule::DirectiveAfterCommand
            .broken(message, fix.join("\n"))
            .at(first + 1, lines[first]),
    )
}

fn settings(header: &[impl AsRef<str>]) -> Vec<Setting> {
    let mut settings = Vec::new();
    let mut component = 0;
    for (index, line) in header.iter().enumerate() {
        let Some(directive) = Directive::read(line.as_ref()) else {
            continue;
        };
        component += usize::from(directive.separates);
        settings.extend(directive.options().map(|given| Setting {
            line: index + 1,
            component,
            option: given.spec.name,
            value: given.value,
        }));
    }
    settings
}
