//! Reads a text file line by line, however it was saved: gzip, a byte-order mark, CRLF.

use std::fmt::Display;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Cursor, Read};
use std::path::Path;
use std::str::FromStr;

use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::read::MultiGzDecoder;

use crate::{Cannot, Error, Result, Size};

const LONGEST_LINE: usize = 16 << 20;

pub struct Text {
    name: String,
    reader: BufReader<Box<dyn Read>>,
    line: Vec<u8>,
    number: u64,
    after_cr: bool,
}

/// A line without its ending, which knows where it came from.
#[derive(Clone, Copy, Debug)]
pub struct Line<'a> {
    pub text: &'a str,
    name: &'a str,
    number: u64,
}

impl Text {
    /// Opens a file, or standard input for `-`.
    pub fn open(path: &Path) -> Result<Self> {
        if path == "-" {
            return Self::new("standard input", io::stdin());
        }
        let file = File::open(path).cannot(format_args!("open {}", path.display()))?;
        Self::new(path.display(), file)
    }

    pub fn new(name: impl Display, mut bytes: impl Read + 'static) -> Result<Self> {
        let mut magic = Vec::new();
        let peeked = bytes.by_ref().take(4).read_to_end(&mut magic);
        peeked.cannot(format_args!("read {name}"))?;
        let bytes = Cursor::new(magic.clone()).chain(bytes);
        let bytes: Box<dyn Read> = match magic[..] {
            [0x1f, 0x8b, ..] => Box::new(MultiGzDecoder::new(bytes)),
            [0xfd, b'7', b'z', b'X'] | [b'B', b'Z', b'h', _] | [0x28, 0xb5, 0x2f, 0xfd] => {
                return Err(Error::new(
                    format!("cannot read {name}: it is compressed, and not with gzip"),
                    "unpack it first (xz, bzip2 or zstd -d), or pipe it in and name the file -",
                ));
            }
            _ => Box::new(bytes),
        };
        let decoded = DecodeReaderBytesBuilder::new().strip_bom(true).build(bytes);
        Ok(Self {
            name: name.to_string(),
            reader: BufReader::new(Box::new(decoded)),
            line: Vec::new(),
            number: 0,
            after_cr: false,
        })
    }

    pub fn next_line(&mut self) -> Result<Option<Line<'_>>> {
        if !self.fill_line()? {
            return Ok(None);
        }
        if str::from_utf8(&self.line).is_err() {
            // Comments come in every encoding.
            self.line = String::from_utf8_lossy(&self.line).into_owned().into();
        }
        Ok(Some(Line {
            text: str::from_utf8(&self.line).unwrap_or_default(),
            name: &self.name,
            number: self.number,
        }))
    }

    /// An error at the line that was read last.
    pub fn error(&self, message: impl Display, help: impl Into<String>) -> Error {
        located(&self.name, self.number.max(1), message, help)
    }

    /// Reads up to LF, CRLF or CR. Returns false at the end of the file.
    fn fill_line(&mut self) -> Result<bool> {
        self.line.clear();
        loop {
            let chunk = match self.reader.fill_buf() {
                Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
                Err(error) if error.raw_os_error().is_none() => {
                    let message = format!("the gzip data is damaged or cut short: {error}");
                    return Err(self.error(message, "copy or download the file again"));
                }
                chunk => chunk.cannot(format_args!("read {}", self.name))?,
            };
            if chunk.is_empty() {
                self.number += u64::from(!self.line.is_empty());
                return Ok(!self.line.is_empty());
            }
            if std::mem::take(&mut self.after_cr) && chunk[0] == b'\n' {
                self.reader.consume(1);
                continue;
            }
            let end = chunk.iter().position(|byte| matches!(byte, b'\n' | b'\r'));
            let length = end.unwrap_or(chunk.len());
            self.line.extend_from_slice(&chunk[..length]);
            self.after_cr = chunk.get(length) == Some(&b'\r');
            self.reader.consume(length + usize::from(end.is_some()));
            if self.line.len() > LONGEST_LINE {
                self.number += 1;
                let message = format!("the line is longer than {}", Size(LONGEST_LINE as u64));
                return Err(self.error(message, "check that this is the right file, and text"));
            }
            if end.is_some() {
                self.number += 1;
                return Ok(true);
            }
        }
    }
}

impl Line<'_> {
    pub fn error(&self, message: impl Display, help: impl Into<String>) -> Error {
        located(self.name, self.number, message, help)
    }

    /// Parses a word of this line, or says that it is not the `expected` thing.
    pub fn parse<T: FromStr>(&self, word: Option<&str>, expected: &str, help: &str) -> Result<T> {
        word.and_then(|word| word.parse().ok()).ok_or_else(|| {
            let found = word.map_or("the end of the line".into(), quote);
            self.error(format_args!("expected {expected}, found {found}"), help)
        })
    }
}

fn located(name: &str, line: u64, message: impl Display, help: impl Into<String>) -> Error {
    Error::new(format!("{name}, line {line}: {message}"), help)
}

/// A piece of the user's file, made short and safe for a terminal.
pub fn quote(text: &str) -> String {
    let start: String = text.chars().take(40).collect();
    let more = if start.len() < text.len() { "…" } else { "" };
    format!("`{}{more}`", start.escape_debug())
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    fn lines(bytes: impl Read + 'static) -> Result<Vec<String>> {
        let mut text = Text::new("f", bytes)?;
        let mut lines = Vec::new();
        while let Some(line) = text.next_line()? {
            lines.push(format!("{} {}", line.number, line.text));
        }
        Ok(lines)
    }

    fn gzip(text: &str) -> Vec<u8> {
        let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
        encoder.write_all(text.as_bytes()).unwrap();
        encoder.finish().unwrap()
    }

    #[test]
    fn every_way_of_saving_reads_the_same() {
        let utf16 = "\u{feff}a\r\n\r\nb"
            .encode_utf16()
            .flat_map(u16::to_le_bytes);
        for bytes in [
            b"a\n\nb\n".to_vec(),
            b"a\r\n\r\nb".to_vec(),
            b"a\r\rb\r".to_vec(),
            "\u{feff}a\n\nb\n".into(),
            utf16.collect(),
            [gzip("\u{feff}a\r"), gzip("\n\r\nb\r\n")].concat(),
        ] {
            assert_eq!(lines(Cursor::new(bytes)).unwrap(), ["1 a", "2 ", "3 b"]);
        }
    }

    #[test]
    fn what_is_not_text_is_refused() {
        let mut cut = gzip("a\nb\n");
        cut.truncate(cut.len() - 3);
        let errors = [
            lines(io::repeat(0)),
            lines(Cursor::new(cut)),
            lines(&b"\xfd7zXZ"[..]),
        ];
        insta::assert_snapshot!(
            errors
                .map(|lines| lines.unwrap_err().to_string())
                .join("\n")
        );
    }
}
