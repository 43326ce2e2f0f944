//! Weighs the clues. A clue that the job outlived is no cause, and a cause beats its symptoms.

use std::cmp::Reverse;

use shakedown_faults::{Code, Definition, Sign, Weight, Words, catalogue};

use crate::causes::{SIGNS, describe};
use crate::codes;
use crate::notes::{Moment, Notes, Remark, Sighting};
use crate::reproduce::reproduction;
use crate::{Candidate, Decoded, Explanation, Finding, Quote};

/// Other ranks and buffered streams can put this many lines of progress after a fatal error.
const STRAGGLERS: u64 = 2;

/// A log that goes on for longer, and shows no failure, has outlived an error.
const AFTERMATH_LINES: u64 = 200;

/// A message this close to the sign of a failure belongs to it.
const NEARBY_LINES: u64 = 4;

const MOST_QUOTES: usize = 4;

struct Clue<'a> {
    cause: &'static str,
    sign: &'static Sign,
    sighting: &'a Sighting,
    /// The sign's, or less if the line is in doubt.
    weight: Weight,
}

impl Clue<'_> {
    fn quote(&self) -> Quote {
        Quote {
            note: self.sign.note,
            ..self.sighting.quote()
        }
    }
}

pub fn decide(notes: &Notes) -> Explanation {
    let failure = failure(notes);
    let clues = clues(notes, failure);
    let explanation = match best(&clues, failure) {
        Some(best) if best.weight > Weight::Symptom => named(best, &clues),
        weak => by_own_words(notes, failure)
            .or_else(|| weak.map(|weak| by_symptom(weak, &clues)))
            .unwrap_or_else(|| unexplained(notes, failure)),
    };
    let dismissed = clues.iter().filter(|clue| {
        clue.sign.weight != Weight::Context
            && clue.weight < Weight::Symptom
            && explanation
                .evidence
                .iter()
                .all(|quote| quote.line != clue.sighting.first)
    });
    let decode = |&(code, line): &(Code, u64)| {
        Some(Decoded {
            line,
            code: codes::label(code),
            meaning: codes::meaning(code)?,
        })
    };
    Explanation {
        dismissed: in_order(dismissed.map(Clue::quote)),
        decoded: notes.codes.iter().filter_map(decode).collect(),
        ..explanation
    }
}

/// The first line that shows that the job failed, unless it went on to succeed.
fn failure(notes: &Notes) -> Option<&Sighting> {
    let signs = SIGNS.iter().zip(&notes.clues);
    let fatal = signs.filter(|(known, _)| known.matcher.sign.fatal);
    let complaints = fatal
        .map(|(_, sightings)| &sightings.firm)
        .chain([&notes.complaint, &notes.death]);
    complaints
        .filter(|complaint| complaint.last.line > notes.success)
        .max_by_key(|sighting| (sighting.last.progress, Reverse(sighting.first)))
}

fn clues<'a>(notes: &'a Notes, failure: Option<&Sighting>) -> Vec<Clue<'a>> {
    let mut clues = Vec::new();
    for (known, sightings) in SIGNS.iter().zip(&notes.clues) {
        let (cause, sign) = (known.cause, known.matcher.sign);
        for (sighting, soft) in [(&sightings.firm, false), (&sightings.soft, true)] {
            if sighting.seen() {
                let weight = match failure {
                    _ if sighting.last.line < notes.success && sign.weight != Weight::Context => {
                        Weight::Noise
                    }
                    Some(failure) => weigh_in_failure(sign, sighting.last, soft, failure),
                    None => weigh_alone(sign, sighting.last, soft, notes),
                };
                clues.push(Clue {
                    cause,
                    sign,
                    sighting,
                    weight,
                });
            }
        }
    }
    clues
}

fn weigh_in_failure(sign: &Sign, at: Moment, soft: bool, failure: &Sighting) -> Weight {
    let progress = failure.last.progress.saturating_sub(at.progress);
    match sign.weight {
        Weight::Noise | Weight::Context => sign.weight,
        // What ends a job may take long to do so, and a script may go on to its next step.
        weight if sign.fatal && (!soft || weight == Weight::Root) => match progress {
            0..=STRAGGLERS => weight,
            _ => weight.min(Weight::Weak),
        },
        _ if progress > if soft { 0 } else { STRAGGLERS } => Weight::Noise,
        weight if soft || progress > 0 => weight.min(Weight::Hint),
        weight => weight,
    }
}

/// With no sign of a failure, only an error that the log ends on counts.
fn weigh_alone(sign: &Sign, at: Moment, soft: bool, notes: &Notes) -> Weight {
    let aftermath = if sign.weight > Weight::Weak {
        AFTERMATH_LINES
    } else {
        NEARBY_LINES
    };
    let went_on = notes.progress > at.progress || notes.activity > at.line;
    let outlived = went_on || notes.lines - at.line > aftermath;
    if soft || outlived || sign.weight < Weight::Symptom {
        Weight::Noise
    } else {
        sign.weight
    }
}

fn best<'c, 'a>(clues: &'c [Clue<'a>], failure: Option<&Sighting>) -> Option<&'c Clue<'a>> {
    let at_failure = |clue: &Clue| {
        failure.is_some_and(|failure| clue.sighting.last.line + NEARBY_LINES >= failure.first)
    };
    let counting = clues.iter().filter(|clue| clue.weight >= Weight::Hint);
    counting.max_by_key(|clue| {
        (
            clue.weight,
            clue.sign.weight,
            // An error that nothing survives explains the other errors after it.
            clue.sign.fatal && clue.weight == Weight::Error,
            at_failure(clue),
            Reverse(clue.sighting.first),
        )
    })
}

fn named(best: &Clue, clues: &[Clue]) -> Explanation {
    let (
        cause,
        Sign {
            options, others, ..
        },
    ) = (best.cause, *best.sign);
    let agreeing = clues.iter().filter(|clue| {
        clue.weight >= Weight::Context
            && clue.sighting.first != best.sighting.first
            && (clue.cause == cause || clue.sign.others.contains(&cause))
    });
    let stated = best.weight >= Weight::Ending && others.is_empty();
    let quote = best.quote();
    Explanation {
        finding: if stated {
            Finding::Stated
        } else {
            Finding::Likely
        },
        reproduce: reproduction(cause, options, &quote.text, best.sighting.code),
        evidence: in_order([quote].into_iter().chain(agreeing.map(Clue::quote))),
        candidates: candidates(others.iter().copied()),
        ..about(cause)
    }
}

/// A symptom decides nothing, unless another line points to one of its causes.
fn by_symptom(symptom: &Clue, clues: &[Clue]) -> Explanation {
    if symptom.weight != Weight::Symptom {
        return named(symptom, clues);
    }
    let causes = || {
        [symptom.cause]
            .into_iter()
            .chain(symptom.sign.others.iter().copied())
    };
    let pointers = clues.iter().filter(|clue| {
        matches!(clue.weight, Weight::Context | Weight::Hint)
            && causes().any(|cause| cause == clue.cause)
            && (!clue.sign.only_if_usual || clue.cause == symptom.cause)
    });
    match pointers.max_by_key(|clue| clue.weight) {
        Some(pointer) => Explanation {
            candidates: candidates(causes().filter(|&cause| cause != pointer.cause)),
            ..named(pointer, clues)
        },
        None => Explanation {
            finding: Finding::Undecided,
            evidence: vec![symptom.quote()],
            candidates: candidates(causes()),
            ..Explanation::default()
        },
    }
}

/// The error messages that the job ended on, with the lines around them.
fn last_words<'a>(notes: &'a Notes, failure: Option<&Sighting>) -> Vec<&'a Remark> {
    let is_last = |remark: &&Remark| match failure {
        Some(failure) => remark.at.progress >= failure.last.progress,
        None => remark.at.progress == notes.progress && notes.lines - remark.at.line < NEARBY_LINES,
    };
    let remarks: Vec<_> = notes.remarks.iter().filter(is_last).collect();
    if failure.is_some() || remarks.iter().any(|remark| remark.is_error) {
        remarks
    } else {
        Vec::new()
    }
}

/// A program's own message is read as the judge would read it.
fn by_own_words(notes: &Notes, failure: Option<&Sighting>) -> Option<Explanation> {
    let remarks = last_words(notes, failure);
    let mut passages = remarks
        .chunk_by(|one, next| one.at.line + 1 == next.at.line)
        .rev();
    passages.find_map(|passage| {
        let lines: Vec<_> = passage.iter().map(|remark| remark.text.as_str()).collect();
        let named =
            |fault: &Definition| Some((Words::distinctive(fault).cause_in(&lines)?, fault.name));
        let named: Vec<_> = catalogue().filter_map(named).collect();
        let (index, _) = *named.iter().min()?;
        let quote = passage[index].quote();
        let causes = named
            .iter()
            .filter(|(at, _)| *at == index)
            .map(|&(_, cause)| cause);
        let explanation = match causes.clone().collect::<Vec<_>>()[..] {
            [cause] => Explanation {
                finding: Finding::Likely,
                reproduce: reproduction(cause, "", &quote.text, None),
                ..about(cause)
            },
            _ => Explanation {
                finding: Finding::Undecided,
                candidates: candidates(causes),
                ..Explanation::default()
            },
        };
        Some(Explanation {
            evidence: vec![quote],
            ..explanation
        })
    })
}

fn unexplained(notes: &Notes, failure: Option<&Sighting>) -> Explanation {
    let errors = last_words(notes, failure)
        .into_iter()
        .rev()
        .filter(|remark| remark.is_error);
    let evidence = in_order(
        failure
            .map(Sighting::quote)
            .into_iter()
            .chain(errors.map(Remark::quote)),
    );
    Explanation {
        finding: if evidence.is_empty() {
            Finding::NoFailure
        } else {
            Finding::Unexplained
        },
        evidence,
        ..Explanation::default()
    }
}

fn about(cause: &'static str) -> Explanation {
    let (summary, remedy) = describe(cause).unzip();
    Explanation {
        cause: Some(cause),
        summary,
        remedy,
        ..Explanation::default()
    }
}

fn candidates(causes: impl Iterator<Item = &'static str>) -> Vec<Candidate> {
    let candidate = |cause| {
        let (summary, _) = describe(cause)?;
        Some(Candidate {
            cause,
            summary,
            reproduce: reproduction(cause, "", "", None),
        })
    };
    causes.filter_map(candidate).collect()
}

/// The first few, in the order of the log.
fn in_order(quotes: impl Iterator<Item = Quote>) -> Vec<Quote> {
    let mut quotes: Vec<_> = quotes.take(MOST_QUOTES).collect();
    quotes.sort_by_key(|quote| quote.line);
    quotes.dedup_by_key(|quote| quote.line);
    quotes
}
