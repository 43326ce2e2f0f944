//! Gathers what a run left behind, before its folders go.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use shakedown_evidence::Evidence;
use shakedown_supervisor::condense;

use super::contents::{MAX_NAMES, MAX_TEXT, PER_FILE, content, hash, lines};
use super::left_files::left_in;
use super::stage::{Stage, failure};
use crate::error::{Context, Result};
use crate::judge::record::{Content, Item, Output, Product, Record};
use crate::scenario::{Comparison, Template};

/// How much is read at each end of a log.
const MAX_LOG: u64 = 16 << 20;

const OUTSIDE: &str =
    "it lies outside the run's folders, where the control's copy would pass for the faulted run's";

pub fn record(stage: &Stage, evidence: Evidence) -> Result<Record> {
    let root = stage.workspace.root().to_string_lossy().into_owned();
    let logs = stage
        .spec()
        .logs
        .iter()
        .flat_map(|pattern| matching(stage, pattern));
    // A log that cannot be read holds no message.
    let logs = condense(logs.filter_map(|path| both_ends(&path).ok()));
    let product = match &stage.spec().result {
        Some(comparison) => Product::Declared(declared(stage, comparison, &root, &evidence)?),
        None => Product::Default {
            stdout: output(&stage.stdout(), &root, &evidence, |line| Some(line.into()))?,
            files: left_in(&stage.workspace.run_dir(), &root, stage.given.get()),
        },
    };
    Ok(Record {
        evidence,
        root,
        logs,
        product,
    })
}

fn declared(
    stage: &Stage,
    comparison: &Comparison,
    root: &str,
    evidence: &Evidence,
) -> Result<Vec<Item>> {
    let mut items = Vec::new();
    for pattern in &comparison.lines {
        let mut output = output(&stage.stdout(), root, evidence, |line| {
            let groups = pattern.0.captures(line)?;
            let parts: Vec<_> = groups
                .iter()
                .skip(1)
                .flatten()
                .map(|group| group.as_str())
                .collect();
            Some(if parts.is_empty() {
                line.into()
            } else {
                parts.join(" ")
            })
        })?;
        // Ranks print in any order.
        if let Output::Lines(lines) = &mut output
            && evidence
                .processes
                .iter()
                .any(|process| process.rank.is_some())
        {
            let mut sorted: Vec<_> = lines.split_inclusive('\n').collect();
            sorted.sort_unstable();
            *lines = sorted.concat();
        }
        items.push(Item {
            label: format!("the output that matches `{}`", pattern.0),
            content: text(output),
        });
    }
    for pattern in &comparison.files {
        items.extend(files(stage, pattern, root));
    }
    if let Some(command) = &comparison.command {
        let evidence = stage.run_plain(command)?;
        let content = match failure(&evidence) {
            Some(how) => Content::Absent(format!("it {how}")),
            None => text(output(&stage.stdout(), root, &evidence, |line| {
                Some(line.into())
            })?),
        };
        items.push(Item {
            label: format!("the output of `{command}`"),
            content,
        });
    }
    Ok(items)
}

/// An item for each file that a pattern stands for, or of very many, one for them all.
fn files(stage: &Stage, pattern: &Template, root: &str) -> Vec<Item> {
    let run_dir = stage.workspace.run_dir();
    let item = |file: &Path, room| {
        let name = file.strip_prefix(&run_dir).unwrap_or(file);
        Item {
            label: format!("the file {}", name.to_string_lossy().replace(root, "")),
            content: match file.canonicalize() {
                Ok(real) if !real.starts_with(stage.workspace.root()) => {
                    Content::Absent(OUTSIDE.into())
                }
                _ => content(file, root, room)
                    .unwrap_or_else(|error| Content::Absent(crate::text::reason(&error))),
            },
        }
    };
    let mut all = matching(stage, pattern);
    let (mut files, mut held) = (Vec::new(), 0);
    while held <= MAX_NAMES
        && let Some(file) = all.next()
    {
        held += file.as_os_str().len() + PER_FILE;
        files.push(file);
    }
    let content = if files.is_empty() {
        Content::Absent("there is no such file".into())
    } else if held > MAX_NAMES {
        let items = files.into_iter().chain(all).map(|file| item(&file, 0));
        let digests = items.map(|item| hash((item.label, item.content)));
        Content::Text(Output::Digest(digests.fold(0, u64::wrapping_add)))
    } else {
        files.sort();
        let room = MAX_TEXT / files.len();
        return files.iter().map(|file| item(file, room)).collect();
    };
    let label = format!("the file {}", pattern.as_str());
    vec![Item { label, content }]
}

fn text(output: Output) -> Content {
    match output {
        Output::Lines(lines) if lines.is_empty() => Content::Absent("there is none".into()),
        output => Content::Text(output),
    }
}

/// The lines of standard output that `select` keeps, without the run's own paths.
fn output(
    path: &Path,
    root: &str,
    evidence: &Evidence,
    select: impl Fn(&str) -> Option<String>,
) -> Result<Output> {
    if evidence.streams_truncated {
        return Ok(Output::Truncated);
    }
    match File::open(path) {
        // A command that was never started has printed nothing.
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Output::Lines(String::new())),
        file => file
            .and_then(|file| lines(file, root, MAX_TEXT, select))
            .cannot("read the run's output"),
    }
}

fn matching(stage: &Stage, pattern: &Template) -> impl Iterator<Item = PathBuf> + use<> {
    super::globs::files(stage.resolve(pattern))
}

fn both_ends(path: &Path) -> io::Result<impl Read + use<>> {
    let (start, mut end) = (File::open(path)?, File::open(path)?);
    let from = end.metadata()?.len().saturating_sub(MAX_LOG).max(MAX_LOG);
    end.seek(SeekFrom::Start(from))?;
    Ok(start.take(MAX_LOG).chain(end.take(MAX_LOG)))
}
