//! What is kept of a log: a few lines of each kind, and what came after them.

use std::collections::VecDeque;

use shakedown_faults::{Code, Family, Weight};

use crate::Quote;
use crate::causes::SIGNS;
use crate::reader::Line;
use crate::tones::Tone;

const KEPT_REMARKS: usize = 32;
const KEPT_CODES: usize = 12;

/// An error message may go on for this many lines.
const MESSAGE_LINES: u64 = 4;

/// A place in the log, and how far the job had come by then.
#[derive(Clone, Copy, Default)]
pub struct Moment {
    pub line: u64,
    /// Lines that show work going on, up to here.
    pub progress: u64,
}

/// A run of like lines with no progress between them. Only the latest run is kept.
#[derive(Default)]
pub struct Sighting {
    pub first: u64,
    pub last: Moment,
    text: String,
    pub code: Option<Code>,
}

impl Sighting {
    fn extend(&mut self, line: &Line, now: Moment) {
        if !self.seen() || self.last.progress != now.progress {
            line.text.trim().clone_into(&mut self.text);
            (self.first, self.code) = (now.line, line.code);
        }
        self.last = now;
    }

    pub fn seen(&self) -> bool {
        self.first > 0
    }

    pub fn quote(&self) -> Quote {
        Quote {
            line: self.first,
            text: self.text.clone(),
            note: None,
        }
    }
}

/// Where a sign was seen.
#[derive(Default)]
pub struct Sightings {
    pub firm: Sighting,
    /// In a warning, or with word that the program goes on.
    pub soft: Sighting,
}

/// A line that may be part of the program's own account of its failure.
pub struct Remark {
    pub at: Moment,
    pub text: String,
    pub is_error: bool,
}

impl Remark {
    pub fn quote(&self) -> Quote {
        Quote {
            line: self.at.line,
            text: self.text.trim().into(),
            note: None,
        }
    }
}

#[derive(Default)]
pub struct Notes {
    /// One for each of [`SIGNS`].
    pub clues: Vec<Sightings>,
    pub death: Sighting,
    pub complaint: Sighting,
    /// The last few error messages, the lines that follow each, and the line before a failure.
    pub remarks: VecDeque<Remark>,
    /// The line before, if it is not among the remarks.
    previous: Option<Remark>,
    last_error: Option<u64>,
    /// With the line where each first stands.
    pub codes: Vec<(Code, u64)>,
    pub progress: u64,
    /// The last line in which the program went on to something else.
    pub activity: u64,
    /// The last line that says that the job ended well.
    pub success: u64,
    pub lines: u64,
}

impl Notes {
    pub fn new() -> Self {
        let clues = SIGNS.iter().map(|_| Sightings::default()).collect();
        Self {
            clues,
            ..Self::default()
        }
    }

    pub fn take(&mut self, line: &Line) {
        if line.tone == Some(Tone::Echo) {
            return;
        }
        let now = Moment {
            line: line.number,
            progress: self.progress,
        };
        if let Some(index) = line.sign {
            let Sightings { firm, soft } = &mut self.clues[index];
            if line.tone == Some(Tone::Soft) {
                soft
            } else {
                firm
            }
            .extend(line, now);
        }
        if let Some(code) = line.code
            && self.codes.len() < KEPT_CODES
            && self.codes.iter().all(|(known, _)| *known != code)
        {
            self.codes.push((code, line.number));
        }

        let exited = line.code.is_some_and(|code| code.family == Family::Exit);
        let alarming = line
            .sign
            .is_some_and(|index| SIGNS[index].matcher.sign.weight != Weight::Context);
        let previous = self.previous.take();
        match line.tone {
            // A warning tells neither of the end nor of progress.
            Some(Tone::Soft) => self.last_error = None,
            tone if exited || tone == Some(Tone::Death) => {
                self.death.extend(line, now);
                previous.into_iter().for_each(|remark| self.keep(remark));
            }
            Some(Tone::Complaint) => {
                self.complaint.extend(line, now);
                previous.into_iter().for_each(|remark| self.keep(remark));
                self.remark(line, now);
            }
            Some(Tone::ExitedWell)
                if self.death.seen() && self.death.last.progress == self.progress => {}
            Some(tone @ (Tone::Success | Tone::ExitedWell | Tone::Progress)) if !alarming => {
                self.progress += 1;
                if tone != Tone::Progress {
                    self.success = line.number;
                }
            }
            Some(Tone::Activity) if !alarming => self.activity = line.number,
            _ => self.remark(line, now),
        }
    }

    fn remark(&mut self, line: &Line, at: Moment) {
        let is_error = matches!(line.tone, Some(Tone::Complaint | Tone::Error));
        if is_error || line.tone == Some(Tone::Negative) {
            self.last_error = Some(at.line);
        }
        let remark = Remark {
            at,
            text: line.text.into(),
            is_error,
        };
        if self
            .last_error
            .is_some_and(|error| at.line - error <= MESSAGE_LINES)
        {
            self.keep(remark);
        } else {
            self.previous = Some(remark);
        }
    }

    fn keep(&mut self, remark: Remark) {
        if self.remarks.len() == KEPT_REMARKS {
            self.remarks.pop_front();
        }
        self.remarks.push_back(remark);
    }
}
