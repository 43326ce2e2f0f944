//! From bytes, however they were saved, to lines of plain text.

use std::io::{self, BufRead, BufReader, ErrorKind, Read};

use anstream::adapter::strip_bytes;
use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::read::MultiGzDecoder;

/// A very long line is read in pieces, which overlap so that no phrase is cut.
const PIECE: u64 = 2 << 10;
const OVERLAP: usize = 256;

const GZIP: &[u8] = b"\x1f\x8b\x08";
const OTHER_ARCHIVES: [(&[u8], &str); 4] = [
    (b"\xfd7zXZ\0", "xzcat"),
    (b"\x28\xb5\x2f\xfd", "zstdcat"),
    (b"BZh91AY", "bzcat"),
    (b"PK\x03\x04", "unzip -p"),
];

/// How much of a log there was.
pub struct Extent {
    pub lines: u64,
    pub truncated: bool,
}

/// Calls `take` with each line that is not blank, and its number.
pub fn for_each_line(mut log: impl Read, take: impl FnMut(u64, &str)) -> io::Result<Extent> {
    let mut start = Vec::new();
    log.by_ref().take(8).read_to_end(&mut start)?;
    if let Some((_, tool)) = OTHER_ARCHIVES
        .iter()
        .find(|(magic, _)| start.starts_with(magic))
    {
        let message = format!("it is compressed, and not by gzip; pipe it through `{tool}`");
        return Err(io::Error::new(ErrorKind::InvalidData, message));
    }
    let whole = start.as_slice().chain(log);
    let bytes: Box<dyn Read> = if start.starts_with(GZIP) {
        Box::new(MultiGzDecoder::new(whole))
    } else {
        Box::new(whole)
    };
    let text = DecodeReaderBytesBuilder::new()
        .utf8_passthru(true)
        .strip_bom(true)
        .build(bytes);
    cut(BufReader::with_capacity(64 << 10, text), take)
}

fn cut(mut text: impl BufRead, mut take: impl FnMut(u64, &str)) -> io::Result<Extent> {
    let (mut piece, mut plain) = (Vec::new(), Vec::new());
    let mut lines = 0;
    loop {
        let kept = piece.len();
        let truncated = match text.by_ref().take(PIECE).read_until(b'\n', &mut piece) {
            // A job that is killed leaves its compressor no time to finish.
            Err(error) if error.kind() == ErrorKind::UnexpectedEof => true,
            read => read.map(|_| false)?,
        };
        let is_new = piece.len() > kept;
        if is_new {
            lines += u64::from(kept == 0);
            // A progress bar ends its lines with a carriage return, which does not count as one.
            for part in piece.split(|&byte| byte == b'\r') {
                plain.clear();
                strip_bytes(part).for_each(|text| plain.extend_from_slice(text));
                if !plain.trim_ascii_end().is_empty() {
                    take(lines, &String::from_utf8_lossy(plain.trim_ascii_end()));
                }
            }
        }
        if truncated || !is_new {
            return Ok(Extent { lines, truncated });
        }
        let overlap = if piece.ends_with(b"\n") { 0 } else { OVERLAP };
        piece.drain(..piece.len().saturating_sub(overlap));
    }
}
