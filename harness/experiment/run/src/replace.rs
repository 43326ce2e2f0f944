//! Copies a stream, with one text in place of another.

use std::io::{self, Read, Write};

use memchr::memmem::Finder;

const CHUNK: u64 = 64 << 10;

/// Outputs can take gigabytes, so this searches whole chunks and not byte by byte.
pub fn copy(mut from: impl Read, to: &mut impl Write, old: &Finder, new: &[u8]) -> io::Result<()> {
    let length = old.needle().len();
    let mut held = Vec::with_capacity(CHUNK as usize + length);
    while from.by_ref().take(CHUNK).read_to_end(&mut held)? > 0 {
        let mut done = 0;
        for start in old.find_iter(&held) {
            to.write_all(&held[done..start])?;
            to.write_all(new)?;
            done = start + length;
        }
        // The last bytes may begin a match that the next chunk ends.
        let settled = held.len().saturating_sub(length).max(done);
        to.write_all(&held[done..settled])?;
        held.drain(..settled);
    }
    to.write_all(&held)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_text_is_replaced_wherever_a_chunk_ends() {
        for lead in (0..3).chain(CHUNK as usize - 20..CHUNK as usize + 2) {
            for end in ["", "ru", "runA"] {
                let text = ".".repeat(lead) + "runArunA rurunA" + end;
                let mut copied = Vec::new();
                copy(text.as_bytes(), &mut copied, &Finder::new("runA"), b"_").unwrap();
                assert!(copied == text.replace("runA", "_").as_bytes(), "{lead}");
            }
        }
    }
}
