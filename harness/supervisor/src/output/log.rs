//! Keeps lines in bounded memory.

use std::collections::VecDeque;

use crate::evidence::Line;

/// The room for each part of each stream, in bytes.
const ROOM: usize = 2 << 20;

/// A stream's start, what followed the first hit, and its end. Each stream has a log of its
/// own, so that a flood of output cannot push out an error.
#[derive(Default)]
pub struct Log {
    kept: Vec<(u64, Line)>,
    kept_bytes: usize,
    recent: VecDeque<(u64, Line)>,
    recent_bytes: usize,
    pub truncated: bool,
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
            && let Some((_, oldest)) = self.recent.pop_front()
        {
            self.recent_bytes -= weight(&oldest);
            self.truncated = true;
        }
    }

    /// Keeps the next lines for good, as it did the first.
    pub fn keep_what_follows(&mut self) {
        self.kept_bytes = 0;
    }

    pub fn into_lines(self) -> impl Iterator<Item = (u64, Line)> {
        self.kept.into_iter().chain(self.recent)
    }
}

fn weight(line: &Line) -> usize {
    size_of::<(u64, Line)>() + line.text.len()
}
