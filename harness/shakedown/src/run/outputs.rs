//! Gathers what a run left behind, before its folders go.

use std::collections::BTreeMap;
use std::fs::File;
use std::hash::{DefaultHasher, Hasher};
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use shakedown_supervisor::evidence::Evidence;

use super::stage::{Stage, failure};
use crate::error::{Context, Result};
use crate::judge::record::{Content, Item, Left, Output, Product, Record};
use crate::scenario::{Comparison, Template};

/// How much text of one kind is held for a comparison. Past it, only a digest is.
const MAX_TEXT: usize = 4 << 20;
const MAX_DIGESTED: u64 = 16 << 20;
const MAX_LOG: u64 = 1 << 20;

pub fn record(stage: &Stage, evidence: Evidence) -> Result<Record> {
    let root = stage.workspace.root().to_string_lossy().into_owned();
    let logs = stage
        .spec()
        .logs
        .iter()
        .flat_map(|pattern| matching(stage, pattern));
    // A log that cannot be read holds no message.
    let logs = logs.filter_map(|path| tail(&path).ok()).flatten().collect();
    let product = match &stage.spec().result {
        Some(comparison) => Product::Declared(declared(stage, comparison, &root, &evidence)?),
        None => Product::Default {
            stdout: output(&stage.stdout(), &root, &evidence, |line| Some(line.into()))?,
            files: left_in(&stage.workspace.run_dir()),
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
            lines.sort();
        }
        items.push(Item {
            label: format!("the output that matches `{}`", pattern.0),
            content: text(output),
        });
    }
    for pattern in &comparison.files {
        let files = matching(stage, pattern);
        if files.is_empty() {
            let content = Content::Absent("there is no such file".into());
            items.push(Item {
                label: format!("the file {}", pattern.as_str()),
                content,
            });
        }
        for file in files {
            let name = file
                .strip_prefix(stage.workspace.run_dir())
                .unwrap_or(&file)
                .to_string_lossy()
                .replace(root, "");
            let content = content(&file, root)
                .unwrap_or_else(|error| Content::Absent(crate::text::reason(&error)));
            items.push(Item {
                label: format!("the file {name}"),
                content,
            });
        }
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
    if evidence.stdout_truncated {
        return Ok(Output::Truncated);
    }
    match File::open(path) {
        // A command that was never started has printed nothing.
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Output::Lines(Vec::new())),
        file => file
            .and_then(|file| lines(file, root, select))
            .cannot("read the run's output"),
    }
}

fn lines(file: File, root: &str, select: impl Fn(&str) -> Option<String>) -> io::Result<Output> {
    let mut reader = BufReader::new(file);
    let (mut kept, mut held, mut digest) = (Vec::new(), 0, DefaultHasher::new());
    let mut line = Vec::new();
    while reader
        .by_ref()
        .take(MAX_TEXT as u64)
        .read_until(b'\n', &mut line)?
        > 0
    {
        if let Some(line) = select(&lossless(line.trim_ascii_end()).replace(root, "")) {
            digest.write(line.as_bytes());
            digest.write_u8(b'\n');
            held += line.len() + size_of::<String>();
            kept.extend((held <= MAX_TEXT).then_some(line));
        }
        line.clear();
    }
    Ok(if held <= MAX_TEXT {
        Output::Lines(kept)
    } else {
        Output::Digest(digest.finish())
    })
}

/// Unlike a lossy conversion, this keeps different bytes different.
fn lossless(bytes: &[u8]) -> String {
    str::from_utf8(bytes).map_or_else(|_| bytes.escape_ascii().to_string(), String::from)
}

fn content(path: &Path, root: &str) -> io::Result<Content> {
    let mut reader = BufReader::with_capacity(1 << 16, File::open(path)?);
    let start = reader.fill_buf()?;
    // A character that the buffer's end cuts in two is no error.
    if !start.contains(&0)
        && str::from_utf8(start).map_or_else(|error| error.error_len().is_none(), |_| true)
    {
        return lines(File::open(path)?, root, |line| Some(line.into())).map(Content::Text);
    }
    digest(reader).map(|(size, digest)| Content::Binary { size, digest })
}

/// The size and the digest of what is left to read.
fn digest(mut reader: impl BufRead) -> io::Result<(u64, u64)> {
    let (mut digest, mut size) = (DefaultHasher::new(), 0);
    while let chunk @ [_, ..] = reader.fill_buf()? {
        let length = chunk.len();
        digest.write(chunk);
        size += length as u64;
        reader.consume(length);
    }
    Ok((size, digest.finish()))
}

/// The files that a name or a glob stands for, folders' contents included.
fn matching(stage: &Stage, pattern: &Template) -> Vec<PathBuf> {
    let path = stage.resolve(pattern);
    let root = stage.workspace.root().to_string_lossy();
    let glob = path
        .to_string_lossy()
        .replacen(&*root, &glob::Pattern::escape(&root), 1);
    let found: Vec<_> = if path.exists() {
        vec![path]
    } else {
        glob::glob(&glob).into_iter().flatten().flatten().collect()
    };
    let entries = found
        .iter()
        .flat_map(|path| walkdir::WalkDir::new(path).sort_by_file_name())
        .flatten();
    entries
        .map(walkdir::DirEntry::into_path)
        .filter(|path| path.is_file())
        .collect()
}

fn tail(path: &Path) -> io::Result<Vec<String>> {
    let mut file = File::open(path)?;
    file.seek(SeekFrom::Start(
        file.metadata()?.len().saturating_sub(MAX_LOG),
    ))?;
    let mut bytes = Vec::new();
    file.take(MAX_LOG).read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes)
        .lines()
        .map(String::from)
        .collect())
}

fn left_in(dir: &Path) -> BTreeMap<PathBuf, Left> {
    let entries = walkdir::WalkDir::new(dir)
        .into_iter()
        .flatten()
        .filter(|entry| !entry.file_type().is_dir());
    let describe = |entry: walkdir::DirEntry| {
        let size = entry.metadata().ok()?.len();
        let file =
            (entry.file_type().is_file() && size <= MAX_DIGESTED).then(|| File::open(entry.path()));
        let digest = file
            .and_then(|file| digest(BufReader::new(file.ok()?)).ok())
            .map(|(_, digest)| digest);
        Some((
            entry.path().strip_prefix(dir).ok()?.into(),
            Left { size, digest },
        ))
    };
    entries.filter_map(describe).collect()
}
