//! Turns writes to the standard streams into lines, each with its writer.
//!
//! A write is read when it returns, so that only what really went out is recorded: a short
//! write, or one that would block, is never recorded twice.

use std::collections::BTreeMap;
use std::time::Duration;

use shakedown_tracer::{Exit, Remote, Sysno};

use super::log::Log;
use crate::evidence::{Line, Stream};

/// In bytes.
const LONGEST_LINE: usize = 8 << 10;

#[derive(Default)]
pub struct Lines {
    /// By process id, and whether it is standard error.
    unfinished: BTreeMap<(usize, bool), (Vec<u8>, Duration)>,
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

    /// Records what a write put out, and shows `observe` each line that it finished.
    pub fn record(
        &mut self,
        exit: &Exit,
        process: usize,
        stream: Stream,
        now: Duration,
        mut observe: impl FnMut(&str),
    ) -> std::io::Result<()> {
        let call = exit.call();
        let mut left = exit.result().unwrap_or(0);
        let is_stderr = stream == Stream::Stderr;

        let mut buffer = std::mem::take(&mut self.buffer);
        let mut vector = call.pointer(1);
        while left > 0 {
            let [mut from, length] = match call.number {
                Sysno::writev => exit.read_words(vector)?,
                _ => [call.args[1], left],
            };
            vector = vector + size_of::<libc::iovec>() as u64;
            let end = from + length.min(left);
            left -= end - from;
            while from < end {
                buffer.resize((end - from).min(64 << 10) as usize, 0);
                exit.read(Remote(from), &mut buffer)?;
                self.append((process, is_stderr), &buffer, now, &mut observe);
                from += buffer.len() as u64;
            }
        }
        self.buffer = buffer;
        Ok(())
    }

    fn append(
        &mut self,
        writer: (usize, bool),
        bytes: &[u8],
        now: Duration,
        observe: &mut impl FnMut(&str),
    ) {
        let (mut text, _) = self.unfinished.remove(&writer).unwrap_or_default();
        for piece in bytes.split_inclusive(|&byte| byte == b'\n') {
            let finished = piece.strip_suffix(b"\n");
            let piece = finished.unwrap_or(piece);
            // A progress bar redraws its line without end, and an error may follow it.
            if text.len() + piece.len() > LONGEST_LINE
                && let Some(redrawn) = text.iter().rposition(|&byte| byte == b'\r')
            {
                text.drain(..=redrawn);
            }
            text.extend(&piece[..piece.len().min(LONGEST_LINE - text.len())]);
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
        (process, is_stderr): (usize, bool),
        text: &[u8],
        at: Duration,
        observe: &mut impl FnMut(&str),
    ) {
        let text = String::from_utf8_lossy(text.strip_suffix(b"\r").unwrap_or(text));
        observe(&text);
        let line = Line {
            process,
            stream: if is_stderr {
                Stream::Stderr
            } else {
                Stream::Stdout
            },
            at,
            text: text.into(),
        };
        if let Some(fresh) = &mut self.fresh {
            fresh.push(line.clone());
        }
        self.logs[usize::from(is_stderr)].push(self.count, line);
        self.count += 1;
    }

    /// Records the last words of a process, though they have no line end.
    pub fn flush(&mut self, process: usize) {
        for writer in [(process, false), (process, true)] {
            if let Some((text, at)) = self.unfinished.remove(&writer) {
                self.push(writer, &text, at, &mut |_| {});
            }
        }
    }

    pub fn keep_what_follows(&mut self) {
        self.logs.iter_mut().for_each(Log::keep_what_follows);
    }

    /// The lines in order, and whether some were dropped.
    pub fn finish(mut self) -> (Vec<Line>, bool) {
        while let Some(&(process, _)) = self.unfinished.keys().next() {
            self.flush(process);
        }
        let truncated = self.logs.iter().any(|log| log.truncated);
        let mut lines: Vec<_> = self.logs.into_iter().flat_map(Log::into_lines).collect();
        lines.sort_by_key(|(order, line)| (line.at, *order));
        (lines.into_iter().map(|(_, line)| line).collect(), truncated)
    }
}
