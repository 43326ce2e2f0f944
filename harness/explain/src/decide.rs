//! Weighs the clues. A clue that the job outlived is no cause, and a cause beats its symptoms.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use shakedown_faults::{Fault, Schedule, find};

use crate::causes::describe;
use crate::codes::Code;
use crate::notes::{Moment, Notes, Sighting};
use crate::reproduce::reproduction;
use crate::signatures::{SIGNATURES, Signature, Weight};
use crate::{Candidate, Decoded, Explanation, Finding, Quote};

/// Other ranks and buffered streams can put this many lines of progress after a fatal error.
const STRAGGLERS: u64 = 2;

/// A log that goes on for longer, and shows no failure, has outlived an error.
const AFTERMATH_LINES: u64 = 200;

/// A message this close to the sign of a failure belongs to it.
const NEARBY_LINES: u64 = 4;

const MOST_QUOTES: usize = 4;

/// Faults whose own words are narrow enough to pick them out from all others.
#[rustfmt::skip]
const KNOWN_BY_THEIR_WORDS: &[&str] = &[
    "read-only-dir", "disk-full", "no-file-locks", "missing-nvcc", "host-compiler", "unknown-user",
    "host-memory", "device-memory", "device-ordinal", "managed-access", "no-gpu", "gpu-busy",
    "driver-mismatch", "no-kernel-image", "launch-resources", "gpu-lost", "gpu-hang", "ecc-error",
    "illegal-instruction", "rank-count",
];

struct Clue<'a> {
    signature: &'static Signature,
    sighting: &'a Sighting,
    /// The signature's, or less if the line is in doubt.
    weight: Weight,
}

impl Clue<'_> {
    fn quote(&self) -> Quote {
        Quote {
            note: self.signature.note,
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
        clue.signature.weight != Weight::Context
            && clue.weight < Weight::Symptom
            && explanation
                .evidence
                .iter()
                .all(|quote| quote.line != clue.sighting.first)
    });
    let decode = |&(code, line): &(Code, u64)| {
        Some(Decoded {
            line,
            code: code.label(),
            meaning: code.meaning()?,
        })
    };
    Explanation {
        dismissed: in_order(dismissed.map(Clue::quote)),
        decoded: notes.codes.iter().filter_map(decode).collect(),
        ..explanation
    }
}

/// The first line that shows that the job failed.
fn failure(notes: &Notes) -> Option<&Sighting> {
    let fatal = SIGNATURES
        .iter()
        .zip(&notes.clues)
        .filter(|(signature, _)| signature.fatal);
    let complaints = fatal
        .map(|(_, sightings)| &sightings.firm)
        .chain([&notes.complaint]);
    complaints
        .filter(|complaint| complaint.last.line > notes.success)
        .chain([&notes.death].into_iter().filter(|death| death.seen()))
        .max_by_key(|sighting| (sighting.last.progress, Reverse(sighting.first)))
}

fn clues<'a>(notes: &'a Notes, failure: Option<&Sighting>) -> Vec<Clue<'a>> {
    let mut clues = Vec::new();
    for (signature, sightings) in SIGNATURES.iter().zip(&notes.clues) {
        for (sighting, soft) in [(&sightings.firm, false), (&sightings.soft, true)] {
            if sighting.seen() {
                let weight = match failure {
                    Some(failure) => weigh_in_failure(signature, sighting.last, soft, failure),
                    None => weigh_alone(signature, sighting.last, soft, notes),
                };
                clues.push(Clue {
                    signature,
                    sighting,
                    weight,
                });
            }
        }
    }
    clues
}

fn weigh_in_failure(signature: &Signature, at: Moment, soft: bool, failure: &Sighting) -> Weight {
    let progress = failure.last.progress.saturating_sub(at.progress);
    match signature.weight {
        Weight::Noise | Weight::Context => signature.weight,
        // What ends a job may take long to do so, and a script may go on to its next step.
        weight if signature.fatal && (!soft || weight == Weight::Root) => match progress {
            0..=STRAGGLERS => weight,
            _ => weight.min(Weight::Weak),
        },
        _ if progress > if soft { 0 } else { STRAGGLERS } => Weight::Noise,
        weight if soft || progress > 0 => weight.min(Weight::Hint),
        weight => weight,
    }
}

/// With no sign of a failure, only an error that the log ends on counts.
fn weigh_alone(signature: &Signature, at: Moment, soft: bool, notes: &Notes) -> Weight {
    let outlived = notes.progress > at.progress || notes.lines - at.line > AFTERMATH_LINES;
    if soft || outlived || signature.weight < Weight::Symptom {
        Weight::Noise
    } else {
        signature.weight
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
            clue.signature.weight,
            at_failure(clue),
            Reverse(clue.sighting.first),
        )
    })
}

fn named(best: &Clue, clues: &[Clue]) -> Explanation {
    let Signature {
        cause,
        options,
        others,
        ..
    } = *best.signature;
    let agreeing = clues.iter().filter(|clue| {
        let signature = clue.signature;
        clue.weight >= Weight::Context
            && clue.sighting.first != best.sighting.first
            && (signature.cause == cause || signature.others.contains(&cause))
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
        [symptom.signature.cause]
            .into_iter()
            .chain(symptom.signature.others.iter().copied())
    };
    let pointers = clues.iter().filter(|clue| {
        matches!(clue.weight, Weight::Context | Weight::Hint)
            && causes().any(|cause| cause == clue.signature.cause)
            && (!clue.signature.only_if_usual || clue.signature.cause == symptom.signature.cause)
    });
    match pointers.max_by_key(|clue| clue.weight) {
        Some(pointer) => Explanation {
            candidates: candidates(causes().filter(|&cause| cause != pointer.signature.cause)),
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

/// The error messages that the job ended on, latest first.
fn last_words<'a>(notes: &'a Notes, failure: Option<&Sighting>) -> Vec<&'a Sighting> {
    let is_last = |error: &&Sighting| match failure {
        Some(failure) => error.last.progress >= failure.last.progress,
        None => error.last.progress == notes.progress && notes.lines - error.first < NEARBY_LINES,
    };
    let mut errors: Vec<_> = notes
        .errors
        .iter()
        .filter(|error| error.seen())
        .filter(is_last)
        .collect();
    errors.sort_by_key(|error| Reverse(error.first));
    errors
}

/// A program's own message is read as the judge would read it.
fn by_own_words(notes: &Notes, failure: Option<&Sighting>) -> Option<Explanation> {
    let fault = |name: &&str| Fault::new(find(name)?, BTreeMap::new(), Schedule::default()).ok();
    last_words(notes, failure).into_iter().find_map(|error| {
        let quote = error.quote();
        let faults = KNOWN_BY_THEIR_WORDS.iter().filter_map(fault);
        let fitting = faults.filter(|fault| fault.words().name_the_cause(&quote.text));
        let causes: Vec<_> = fitting.map(|fault| fault.name()).collect();
        let explanation = match causes[..] {
            [] => return None,
            [cause] => Explanation {
                finding: Finding::Likely,
                reproduce: reproduction(cause, "", &quote.text, None),
                ..about(cause)
            },
            _ => Explanation {
                finding: Finding::Undecided,
                candidates: candidates(causes.into_iter()),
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
    let lines = failure.into_iter().chain(last_words(notes, failure));
    let evidence = in_order(lines.map(Sighting::quote));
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
