//! Gathers what a run left behind, before its folders go.

use std::fs::File;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use shakedown_supervisor::condense;
use shakedown_supervisor::evidence::Evidence;

use super::stage::{Stage, failure};
use crate::error::{Context, Result};
use crate::judge::record::{Content, Files, Item, Left, Output, Product, Record};
use crate::scenario::{Comparison, Template};

/// How much text of one kind is held for a comparison. Past it, only a digest is.
const MAX_TEXT: usize = 4 << 20;
/// What a line takes in a comparison, beside its text.
const PER_LINE: usize = 24;
const MAX_DIGESTED: u64 = 16 << 20;
/// How much is read at each end of a log.
const MAX_LOG: u64 = 16 << 20;
/// How many bytes the names of the files that are compared one by one may take.
const MAX_NAMES: usize = 2 << 20;
/// What a file takes in a list, beside its name.
const PER_FILE: usize = 128;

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

fn hash(value: impl Hash) -> u64 {
    let mut digest = DefaultHasher::new();
    value.hash(&mut digest);
    digest.finish()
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
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Output::Lines(String::new())),
        file => file
            .and_then(|file| lines(file, root, MAX_TEXT, select))
            .cannot("read the run's output"),
    }
}

/// Past `room` bytes, only a digest is held.
fn lines(
    file: File,
    root: &str,
    room: usize,
    select: impl Fn(&str) -> Option<String>,
) -> io::Result<Output> {
    let mut reader = BufReader::new(file);
    let (mut kept, mut held, mut digest) = (String::new(), 0, DefaultHasher::new());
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
            held += line.len() + PER_LINE;
            if held <= room {
                kept.extend([&line, "\n"]);
            }
        }
        line.clear();
    }
    Ok(if held <= room {
        Output::Lines(kept)
    } else {
        Output::Digest(digest.finish())
    })
}

/// Unlike a lossy conversion, this keeps different bytes different.
fn lossless(bytes: &[u8]) -> String {
    str::from_utf8(bytes).map_or_else(|_| bytes.escape_ascii().to_string(), String::from)
}

fn content(path: &Path, root: &str, room: usize) -> io::Result<Content> {
    let mut reader = BufReader::with_capacity(1 << 16, File::open(path)?);
    let start = reader.fill_buf()?;
    // A character that the buffer's end cuts in two is no error.
    if !start.contains(&0)
        && str::from_utf8(start).map_or_else(|error| error.error_len().is_none(), |_| true)
    {
        return lines(File::open(path)?, root, room, |line| Some(line.into())).map(Content::Text);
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

fn matching(stage: &Stage, pattern: &Template) -> impl Iterator<Item = PathBuf> + use<> {
    super::globs::files(stage.resolve(pattern))
}

fn both_ends(path: &Path) -> io::Result<impl Read + use<>> {
    let (start, mut end) = (File::open(path)?, File::open(path)?);
    let from = end.metadata()?.len().saturating_sub(MAX_LOG).max(MAX_LOG);
    end.seek(SeekFrom::Start(from))?;
    Ok(start.take(MAX_LOG).chain(end.take(MAX_LOG)))
}

fn left_in(dir: &Path) -> Files {
    let entries = walkdir::WalkDir::new(dir)
        .into_iter()
        .flatten()
        .filter(|entry| !entry.file_type().is_dir());
    let describe = |entry: walkdir::DirEntry| {
        let size = entry.metadata().ok()?.len();
        let is_read = entry.file_type().is_file() && (1..=MAX_DIGESTED).contains(&size);
        let digest = is_read
            .then(|| digest(BufReader::new(File::open(entry.path()).ok()?)).ok())
            .flatten()
            .map(|(_, digest)| digest);
        let name = entry.path().strip_prefix(dir).ok()?.to_owned();
        Some((name, Left { size, digest }))
    };
    let weight = |name: &Path| name.as_os_str().len() + PER_FILE;
    let (mut files, mut held) = (Files::default(), 0);
    let mut first_unlisted = None;
    for (name, left) in entries.filter_map(describe) {
        files.count += 1;
        files.digest = files.digest.wrapping_add(hash((&name, &left)));
        if first_unlisted.as_ref().is_none_or(|first| name < *first) {
            held += weight(&name);
            files.listed.insert(name, left);
        }
        while held > MAX_NAMES
            && let Some((last, _)) = files.listed.pop_last()
        {
            held -= weight(&last);
            first_unlisted = Some(last);
        }
    }
    files
}
