//! The bytes of a stream or a file, held on disk so that they can be of any size.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::os::unix::fs::FileExt;
use std::path::PathBuf;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::Xxh3;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Content {
    pub size: u64,
    pub digest: u64,
    /// The spool's file, and where in it the bytes begin. Empty contents have none.
    #[serde(skip)]
    place: Option<(Arc<File>, u64)>,
}

impl PartialEq for Content {
    fn eq(&self, other: &Self) -> bool {
        (self.size, self.digest) == (other.size, other.digest)
    }
}

impl Content {
    pub fn reader(&self) -> impl BufRead + use<> {
        let (file, offset) = self.place.clone().unzip();
        let offset = offset.unwrap_or(0);
        let capacity = self.size.clamp(1, 64 << 10) as usize;
        BufReader::with_capacity(capacity, Cursor { file, offset }.take(self.size))
    }

    /// Its first bytes.
    pub fn head(&self, most: u64) -> io::Result<Vec<u8>> {
        let mut head = Vec::new();
        self.reader().take(most).read_to_end(&mut head)?;
        Ok(head)
    }

    pub fn is_text(&self) -> io::Result<bool> {
        let head = self.head(8 << 10)?;
        let is_binary =
            |byte: &u8| byte.is_ascii_control() && !b"\x07\x08\t\n\x0c\r\x1b".contains(byte);
        Ok(!head.iter().any(is_binary))
    }

    /// Its lines, without their ends. One without end comes in pieces, so memory stays bounded.
    pub fn lines(&self) -> impl Iterator<Item = io::Result<String>> + use<> {
        let mut reader = self.reader();
        std::iter::from_fn(move || next_line(&mut reader).transpose())
    }
}

fn next_line(reader: &mut impl BufRead) -> io::Result<Option<String>> {
    // Cutting at a count of fields keeps the pieces of two runs in step, whatever their widths.
    const MOST: (usize, usize) = (1 << 20, 4096);
    let (mut line, mut fields) = (Vec::new(), 0);
    while let buffer @ [_, ..] = reader.fill_buf()? {
        let end = buffer.iter().position(|&byte| {
            fields += usize::from(byte == b' ' || byte == b',');
            byte == b'\n' || fields > MOST.1
        });
        let length = end.map_or(buffer.len(), |end| end + 1);
        line.extend(&buffer[..length]);
        reader.consume(length);
        if end.is_some() || line.len() >= MOST.0 {
            break;
        }
    }
    // Unlike a lossy conversion, this keeps different bytes different.
    let text = line.trim_ascii_end();
    let text = str::from_utf8(text).map_or_else(|_| text.escape_ascii().to_string(), String::from);
    Ok((!line.is_empty()).then_some(text))
}

struct Cursor {
    file: Option<Arc<File>>,
    offset: u64,
}

impl Read for Cursor {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let file = self.file.as_ref().ok_or(io::ErrorKind::UnexpectedEof)?;
        let length = file.read_at(buffer, self.offset)?;
        self.offset += length as u64;
        Ok(length)
    }
}

/// Holds contents one after another in a file with no name, which goes with the last of them.
/// What is written to it becomes a content at [`Spool::finish`].
pub struct Spool {
    folder: PathBuf,
    file: Option<Arc<File>>,
    start: u64,
    end: u64,
    digest: Xxh3,
}

impl Spool {
    pub fn new(folder: PathBuf) -> Self {
        Self {
            folder,
            file: None,
            start: 0,
            end: 0,
            digest: Xxh3::new(),
        }
    }

    pub fn finish(&mut self) -> Content {
        let start = std::mem::replace(&mut self.start, self.end);
        let digest = std::mem::take(&mut self.digest).digest();
        match self.end - start {
            0 => Content::default(),
            size => Content {
                size,
                digest,
                place: self.file.clone().zip(Some(start)),
            },
        }
    }
}

impl Write for Spool {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let file = match &self.file {
            _ if bytes.is_empty() => return Ok(0),
            Some(file) => file,
            None => self
                .file
                .insert(tempfile::tempfile_in(&self.folder)?.into()),
        };
        let end = self.end + bytes.len() as u64;
        // A sparse file stays sparse.
        if bytes.iter().all(|&byte| byte == 0) {
            file.set_len(end)?;
        } else {
            file.write_all_at(bytes, self.end)?;
        }
        self.digest.update(bytes);
        self.end = end;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
