//! Turns writes to the standard streams into lines, each with its writer.
//!
//! A write is read when it returns, so that only what really went out is recorded: a short
//! write, or one that would block, is never recorded twice.

use std::collections::BTreeMap;
use std::io;
use std::time::Duration;

use shakedown_tracer::{Exit, Remote, sys};

use super::Outlet;
use super::log::Log;
use shakedown_evidence::{Evidence, Line, Voice};

/// A line of more bytes keeps both its ends, since an error may follow a long row of dots.
const LONGEST_LINE: usize = 8 << 10;

#[derive(Default)]
pub struct Lines {
    /// For each process and stream, the line that has no end yet, and the time of its last write.
    unfinished: BTreeMap<(usize, Outlet), (Vec<u8>, Duration)>,
    logs: [Log; 2],
    count: u64,
    buffer: Vec<u8>,
    /// Copies of the latest lines, if anyone takes them.
    fresh: Option<Vec<Line>>,
}

impl Lines {
    pub fn new(keep_fresh: bool) -> Self {
        Self {
            fresh: keep_fresh.then(Vec::new),
            ..Self::default()
        }
    }

    pub fn take_fresh(&mut self) -> Vec<Line> {
        self.fresh.as_mut().map(std::mem::take).unwrap_or_default()
    }

    /// Records what a write put out, and shows `observe` each line that it finished, which
    /// says whose words those are.
    pub fn record(
        &mut self,
        exit: &Exit,
        process: usize,
        outlet: Outlet,
        now: Duration,
        mut observe: impl FnMut(&str) -> Voice,
    ) -> io::Result<()> {
        let (whole, parts) = (
            sys::Write::of(exit.call()),
            sys::WriteVectors::of(exit.call()),
        );
        let mut left = exit.result().unwrap_or(0);

        let mut buffer = std::mem::take(&mut self.buffer);
        let mut next_vector = 0;
        while left > 0 {
            let [mut from, length] = match (whole, parts) {
                (Some(write), _) => [write.buffer.0, left],
                (_, Some(write)) => exit.read_words(*write.vectors + next_vector)?,
                (None, None) => break,
            };
            next_vector += size_of::<libc::iovec>() as u64;
            let end = from + length.min(left);
            left -= end - from;
            while from < end {
                buffer.resize((end - from).min(64 << 10) as usize, 0);
                exit.read(Remote(from), &mut buffer)?;
                self.append((process, outlet), &buffer, now, &mut observe);
                from += buffer.len() as u64;
            }
        }
        self.buffer = buffer;
        Ok(())
    }

    fn append(
        &mut self,
        writer: (usize, Outlet),
        bytes: &[u8],
        now: Duration,
        observe: &mut impl FnMut(&str) -> Voice,
    ) {
        let (mut text, _) = self.unfinished.remove(&writer).unwrap_or_default();
        for piece in bytes.split_inclusive(|&byte| byte == b'\n') {
            let finished = piece.strip_suffix(b"\n");
            let piece = finished.unwrap_or(piece);
            text.extend_from_slice(piece);
            if text.len() > LONGEST_LINE {
                text.drain(LONGEST_LINE / 2..text.len() - LONGEST_LINE / 2);
                text.shrink_to(2 * LONGEST_LINE);
            }
            if finished.is_some() {
                self.push(writer, &text, now, observe);
                text.clear();
            }
        }
        if !text.is_empty() {
            self.unfinished.insert(writer, (text, now));
        }
    }

    fn push(
        &mut self,
        (process, outlet): (usize, Outlet),
        text: &[u8],
        at: Duration,
        observe: &mut impl FnMut(&str) -> Voice,
    ) {
        let text = String::from_utf8_lossy(text.strip_suffix(b"\r").unwrap_or(text));
        let line = Line {
            process,
            stream: outlet.stream,
            redirected: outlet.redirected,
            voice: observe(&text),
            at,
            // A lossy copy has room to spare.
            text: (*text).into(),
        };
        if let Some(fresh) = &mut self.fresh {
            fresh.push(line.clone());
        }
        self.logs[outlet.stream as usize].push(self.count, line);
        self.count += 1;
    }

    /// Records the last words of a process, though they have no line end.
    pub fn flush(&mut self, process: usize) {
        let own = self
            .unfinished
            .extract_if(.., |writer, _| writer.0 == process);
        for (writer, (text, at)) in own.collect::<Vec<_>>() {
            self.push(writer, &text, at, &mut |_| Voice::Own);
        }
    }

    pub fn keep_what_follows(&mut self) {
        self.logs.iter_mut().for_each(Log::keep_what_follows);
    }

    /// Puts the lines into the evidence, in order.
    pub fn finish(mut self, evidence: &mut Evidence) {
        while let Some(&(process, _)) = self.unfinished.keys().next() {
            self.flush(process);
        }
        evidence.lines_truncated = self.logs.iter().any(|log| log.truncated);
        evidence.words_lost = self.logs.iter().any(|log| log.words_lost);
        let mut lines: Vec<_> = self.logs.into_iter().flat_map(Log::into_lines).collect();
        lines.sort_unstable_by_key(|(order, line)| (line.at, *order));
        evidence.lines = lines.into_iter().map(|(_, line)| line).collect();
    }
}
