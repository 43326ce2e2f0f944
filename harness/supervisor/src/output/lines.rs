//! Turns writes to descriptors 1 and 2 into lines, each with its writer.
//!
//! A write is read when it returns, so that only what really went out is recorded: a short
//! write, or one that would block, is never recorded twice.

use std::collections::BTreeMap;
use std::fs;
use std::os::fd::{AsRawFd, BorrowedFd};
use std::path::PathBuf;
use std::time::Duration;

use shakedown_tracer::{Exit, Remote, Syscall, Sysno, Trap, procfs};

use super::log::Log;
use crate::evidence::{Line, Stream};

/// In bytes.
const LONGEST_LINE: usize = 8 << 10;

pub struct Lines {
    /// What `/proc` calls the run's standard error, if that tells it from standard output.
    stderr: Option<PathBuf>,
    /// By process id, and whether it is standard error.
    unfinished: BTreeMap<(usize, bool), (Vec<u8>, Duration)>,
    logs: [Log; 2],
    count: u64,
    buffer: Vec<u8>,
}

impl Lines {
    pub const TRAPS: [Trap; 4] = [
        Trap::when_equal(Sysno::write, 0, 1),
        Trap::when_equal(Sysno::write, 0, 2),
        Trap::when_equal(Sysno::writev, 0, 1),
        Trap::when_equal(Sysno::writev, 0, 2),
    ];

    pub fn new(stdout: BorrowedFd<'_>, stderr: BorrowedFd<'_>) -> Self {
        let name =
            |fd: BorrowedFd<'_>| fs::read_link(format!("/proc/self/fd/{}", fd.as_raw_fd())).ok();
        Self {
            stderr: name(stderr).filter(|stderr| Some(stderr) != name(stdout).as_ref()),
            unfinished: BTreeMap::new(),
            logs: Default::default(),
            count: 0,
            buffer: Vec::new(),
        }
    }

    pub fn wants(call: &Syscall) -> bool {
        matches!(call.number, Sysno::write | Sysno::writev) && matches!(call.int(0), 1 | 2)
    }

    /// Records what a write put out, and shows `observe` each line that it finished.
    pub fn record(
        &mut self,
        exit: &Exit,
        process: usize,
        now: Duration,
        mut observe: impl FnMut(&str),
    ) -> std::io::Result<()> {
        let call = exit.call();
        let mut left = exit.result().unwrap_or(0);
        // A shell writes `>&2` through descriptor 1.
        let is_stderr = call.int(0) == 2
            || (self.stderr.is_some()
                && fs::read_link(procfs::path(exit.tid(), "fd/1")).ok() == self.stderr);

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
