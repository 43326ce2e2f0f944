//! What is kept of a log: a few lines of each kind, and what came after them.

use crate::Quote;
use crate::codes::{Code, Family};
use crate::signatures::{SIGNATURES, Tone};

/// How much of a long line is kept before and after the phrase that matters.
const BEFORE: usize = 500;
const AFTER: usize = 300;

const KEPT_ERRORS: usize = 6;
const KEPT_CODES: usize = 12;

#[derive(Clone, Copy, Default)]
pub struct Tones(u8);

impl Tones {
    pub fn add(&mut self, tone: Tone) {
        self.0 |= 1 << tone as u8;
    }
}

pub struct Line<'a> {
    pub number: u64,
    text: &'a [u8],
    tones: Tones,
    /// Where the phrase that matters ends.
    pub focus: usize,
    /// An index into [`SIGNATURES`].
    pub signature: Option<usize>,
    pub code: Option<Code>,
}

impl<'a> Line<'a> {
    pub fn new(text: &'a [u8], tones: Tones) -> Self {
        Self {
            number: 0,
            text,
            tones,
            focus: 0,
            signature: None,
            code: None,
        }
    }

    pub fn is(&self, tone: Tone) -> bool {
        self.tones.0 & 1 << tone as u8 != 0
    }
}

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
    text: Vec<u8>,
    pub code: Option<Code>,
}

impl Sighting {
    fn replace(&mut self, line: &Line, now: Moment) {
        let start = line.focus.saturating_sub(BEFORE);
        let end = line.text.len().min(start + BEFORE + AFTER);
        self.text.clear();
        self.text.extend_from_slice(&line.text[start..end]);
        (self.first, self.last, self.code) = (now.line, now, line.code);
    }

    fn extend(&mut self, line: &Line, now: Moment) {
        if !self.seen() || self.last.progress != now.progress {
            self.replace(line, now);
        }
        self.last = now;
    }

    pub fn seen(&self) -> bool {
        self.first > 0
    }

    pub fn quote(&self) -> Quote {
        let text = String::from_utf8_lossy(&self.text).trim().to_owned();
        Quote {
            line: self.first,
            text,
            note: None,
        }
    }
}

/// Where a signature was seen.
#[derive(Default)]
pub struct Sightings {
    pub firm: Sighting,
    /// In a warning, or with word that the program goes on.
    pub soft: Sighting,
}

#[derive(Default)]
pub struct Notes {
    /// One for each of [`SIGNATURES`].
    pub clues: Vec<Sightings>,
    pub death: Sighting,
    pub complaint: Sighting,
    /// The last few error messages, in no order.
    pub errors: [Sighting; KEPT_ERRORS],
    error_count: usize,
    /// With the line where each first stands.
    pub codes: Vec<(Code, u64)>,
    pub progress: u64,
    /// The last line that says that the job ended well.
    pub success: u64,
    pub lines: u64,
}

impl Notes {
    pub fn new() -> Self {
        let clues = SIGNATURES.iter().map(|_| Sightings::default()).collect();
        Self {
            clues,
            ..Self::default()
        }
    }

    #[inline(always)]
    pub fn take(&mut self, line: &Line) {
        if line.is(Tone::Echo) {
            return;
        }
        let now = Moment {
            line: line.number,
            progress: self.progress,
        };
        let soft = line.is(Tone::Soft);
        if let Some(index) = line.signature {
            let Sightings {
                firm,
                soft: softened,
            } = &mut self.clues[index];
            if soft { softened } else { firm }.extend(line, now);
        }
        if let Some(code) = line.code
            && self.codes.len() < KEPT_CODES
            && self.codes.iter().all(|(known, _)| *known != code)
        {
            self.codes.push((code, line.number));
        }

        let exited = line.code.is_some_and(|code| code.family == Family::Exit);
        let alarming = line
            .signature
            .is_some_and(|index| SIGNATURES[index].is_alarming());
        if soft {
            // A warning tells neither of the end nor of progress.
        } else if line.is(Tone::Death) || exited {
            self.death.extend(line, now);
        } else if line.is(Tone::Complaint) || line.is(Tone::Error) {
            if line.is(Tone::Complaint) {
                self.complaint.extend(line, now);
            }
            self.errors[self.error_count % KEPT_ERRORS].replace(line, now);
            self.error_count += 1;
        } else if !alarming && !line.is(Tone::Negative) {
            self.progress += u64::from(line.is(Tone::Progress) || line.is(Tone::Success));
            if line.is(Tone::Success) {
                self.success = line.number;
            }
        }
    }
}
