//! Reads a file for a comparison: as lines while they fit in memory, and otherwise as a digest.

use std::fs::File;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use crate::judge::record::{Content, Output};

/// How much text of one kind is held for a comparison. Past it, only a digest is.
pub const MAX_TEXT: usize = 4 << 20;
/// What a line takes in a comparison, beside its text.
const PER_LINE: usize = 24;
/// How many bytes the names of the files that are compared one by one may take.
pub const MAX_NAMES: usize = 2 << 20;
/// What a file takes in a list, beside its name.
pub const PER_FILE: usize = 128;

/// Past `room` bytes, only a digest is held.
pub fn lines(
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

pub fn content(path: &Path, root: &str, room: usize) -> io::Result<Content> {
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
pub fn digest(mut reader: impl BufRead) -> io::Result<(u64, u64)> {
    let (mut digest, mut size) = (DefaultHasher::new(), 0);
    while let chunk @ [_, ..] = reader.fill_buf()? {
        let length = chunk.len();
        digest.write(chunk);
        size += length as u64;
        reader.consume(length);
    }
    Ok((size, digest.finish()))
}

pub fn hash(value: impl Hash) -> u64 {
    let mut digest = DefaultHasher::new();
    value.hash(&mut digest);
    digest.finish()
}
