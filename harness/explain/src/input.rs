//! From bytes, however they were saved, to chunks of whole lines.

use std::io::{self, ErrorKind, Read};

use flate2::read::MultiGzDecoder;
use memchr::{memchr2, memrchr2};

const CHUNK: usize = 128 << 10;

/// A very long line is read in pieces, which overlap so that no phrase is cut.
const PIECE: usize = 8 << 10;
const OVERLAP: usize = 256;

const ESCAPE: u8 = 0x1b;
const GZIP: &[u8] = b"\x1f\x8b\x08";
const BYTE_ORDER_MARKS: [&[u8]; 3] = [b"\xef\xbb\xbf", b"\xff\xfe", b"\xfe\xff"];
const OTHER_ARCHIVES: [(&[u8], &str); 4] = [
    (b"\xfd7zXZ\0", "xzcat"),
    (b"\x28\xb5\x2f\xfd", "zstdcat"),
    (b"BZh91AY", "bzcat"),
    (b"PK\x03\x04", "unzip -p"),
];

/// Returns whether the log was complete.
pub fn for_each_chunk(mut log: impl Read, take: impl FnMut(&[u8])) -> io::Result<bool> {
    let mut start = Vec::new();
    log.by_ref().take(8).read_to_end(&mut start)?;
    if let Some((_, tool)) = OTHER_ARCHIVES
        .iter()
        .find(|(magic, _)| start.starts_with(magic))
    {
        let message = format!("it is compressed, and not by gzip; pipe it through `{tool}`");
        return Err(io::Error::new(ErrorKind::InvalidData, message));
    }
    let mut whole = start.as_slice().chain(log);
    if start.starts_with(GZIP) {
        cut(&mut MultiGzDecoder::new(whole), take)
    } else {
        cut(&mut whole, take)
    }
}

fn cut(text: &mut dyn Read, mut take: impl FnMut(&[u8])) -> io::Result<bool> {
    let mut chunk = Vec::with_capacity(CHUNK);
    let mut cleaner = Cleaner::Text;
    let mut first = true;
    loop {
        let kept = chunk.len();
        let complete = match text.take((CHUNK - kept) as u64).read_to_end(&mut chunk) {
            // A job that is killed leaves its compressor no time to finish.
            Err(error) if error.kind() == ErrorKind::UnexpectedEof => false,
            read => read.map(|_| true)?,
        };
        let last = chunk.len() < CHUNK || !complete;
        if std::mem::take(&mut first)
            && let Some(mark) = BYTE_ORDER_MARKS.iter().find(|mark| chunk.starts_with(mark))
        {
            chunk.drain(..mark.len());
        }
        let cleaned = cleaner.clean(&mut chunk[kept..]);
        chunk.truncate(kept + cleaned);
        if let Some(end) = memrchr2(b'\n', b'\r', &chunk) {
            take(&chunk[..=end]);
            chunk.drain(..=end);
        }
        if last || chunk.len() > CHUNK / 2 {
            // A carriage return ends a line without counting as one.
            let pieces = chunk.chunks(PIECE).enumerate();
            let from = |index: usize| (index * PIECE).saturating_sub(OVERLAP);
            let pieces =
                pieces.map(|(index, piece)| &chunk[from(index)..index * PIECE + piece.len()]);
            take(&pieces.chain([&[][..]]).collect::<Vec<_>>().join(&b'\r'));
            chunk.drain(..chunk.len().saturating_sub(OVERLAP));
        }
        if last {
            return Ok(complete);
        }
    }
}

/// Drops colour sequences, and the zeros of file holes and of UTF-16.
#[derive(Clone, Copy, PartialEq)]
enum Cleaner {
    Text,
    Escape,
    Parameters,
}

impl Cleaner {
    /// Returns the length that is left.
    fn clean(&mut self, bytes: &mut [u8]) -> usize {
        let is_plain = |byte: &u8| ![0, ESCAPE].contains(byte);
        let mut state = *self;
        let (mut length, mut index) = (0, 0);
        while let Some(&byte) = bytes.get(index) {
            if state == Self::Text && is_plain(&byte) && bytes.get(index + 1).is_some_and(is_plain)
            {
                let plain = memchr2(0, ESCAPE, &bytes[index..]).unwrap_or(bytes.len() - index);
                bytes.copy_within(index..index + plain, length);
                (length, index) = (length + plain, index + plain);
                continue;
            }
            index += 1;
            state = match (state, byte) {
                (_, 0) => state,
                (_, ESCAPE) => Self::Escape,
                (Self::Escape, b'[') | (Self::Parameters, b'0'..=b'?') => Self::Parameters,
                (Self::Parameters, b'@'..=b'~') => Self::Text,
                _ => {
                    bytes[length] = byte;
                    length += 1;
                    Self::Text
                }
            };
        }
        *self = state;
        length
    }
}
