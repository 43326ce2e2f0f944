//! Keeps lines in bounded memory.

use std::collections::{HashSet, VecDeque};
use std::hash::{DefaultHasher, Hasher};

use shakedown_evidence::Line;

/// This many bytes are kept of each of a stream's start, what followed the first hit, and its end.
const ROOM: usize = 512 << 10;

/// This many bytes are kept of the lines in between, if they are unlike any line before them.
const ROOM_FOR_NEWS: usize = 2 << 20;

/// Each stream has a log of its own, so that a flood of output cannot push out an error. A flood
/// repeats itself, so a message in the middle of one is kept too.
#[derive(Default)]
pub struct Log {
    kept: Vec<(u64, Line)>,
    kept_bytes: usize,
    recent: VecDeque<(u64, Line)>,
    recent_bytes: usize,
    /// Digests of the lines that were kept for being unlike any before them.
    wordings: HashSet<u64>,
    news_bytes: usize,
    pub truncated: bool,
    pub words_lost: bool,
}

impl Log {
    pub fn push(&mut self, order: u64, line: Line) {
        if self.kept_bytes < ROOM {
            self.kept_bytes += weight(&line);
            self.kept.push((order, line));
            return;
        }
        self.recent_bytes += weight(&line);
        self.recent.push_back((order, line));
        while self.recent_bytes > ROOM
            && let Some((order, oldest)) = self.recent.pop_front()
        {
            self.recent_bytes -= weight(&oldest);
            self.keep_if_news(order, oldest);
        }
    }

    fn keep_if_news(&mut self, order: u64, line: Line) {
        if self.words_lost || self.wordings.contains(&wording(&line)) {
            self.truncated = true;
        } else if self.news_bytes < ROOM_FOR_NEWS {
            self.wordings.insert(wording(&line));
            self.news_bytes += weight(&line);
            self.kept.push((order, line));
        } else {
            (self.truncated, self.words_lost) = (true, true);
        }
    }

    /// Makes the log keep the next lines for good, as it kept the first.
    pub fn keep_what_follows(&mut self) {
        self.kept_bytes = 0;
    }

    pub fn into_lines(self) -> impl Iterator<Item = (u64, Line)> {
        self.kept.into_iter().chain(self.recent)
    }
}

/// The memory that a line takes, with the allocator's overhead.
fn weight(line: &Line) -> usize {
    size_of::<(u64, Line)>() + line.text.len() + 16
}

/// A digest of a line's writer, and of its text apart from the numbers.
fn wording(line: &Line) -> u64 {
    let mut digest = DefaultHasher::new();
    digest.write_usize(line.process);
    let between_numbers = line.text.as_bytes().split(u8::is_ascii_digit);
    for words in between_numbers.filter(|words| !words.is_empty()) {
        digest.write(words);
        digest.write_u8(b'0');
    }
    digest.finish()
}
