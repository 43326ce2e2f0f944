//! The whole output: both streams and every file.

use std::collections::HashSet;
use std::io;
use std::time::Duration;

use shakedown_evidence::{Content, Run};
use shakedown_faults::Words;

use super::{Extent, binary, files, text};
use crate::wording::{ADAPTS, CARRIES_ON, DOES_WITHOUT, WARNING};

/// What else is known of the run, which decides how its differences are read.
#[derive(Clone, Copy)]
pub struct Standard<'a> {
    pub extent: Extent,
    /// Something that the control completed was refused and never made good.
    pub lost: bool,
    /// The run told of the fault, and did the work another way.
    pub is_explained: bool,
    /// Ranks write the text, in any order.
    pub is_unordered: bool,
    /// The duration of the longest run, which no true timing can exceed.
    pub duration: Duration,
    pub words: &'a [Words],
    /// The run's lines that the control lacks.
    pub said: &'a [String],
    /// These describe the machine, so they change with a fault and are no result.
    pub status_lines: &'a HashSet<&'a str>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Weight {
    /// It cannot be compared, or has something new that may be harmless.
    Doubt,
    /// It convicts a run that lost work.
    Changed,
    /// It convicts any run: NaN or zeros for a value, a missing or cut result, a new `FAILED`.
    Plain,
}

#[derive(Clone, Debug)]
pub struct Difference {
    pub weight: Weight,
    pub what: String,
    /// More healthy runs could not explain it.
    pub is_certain: bool,
}

impl Difference {
    pub fn of(weight: Weight, what: impl Into<String>) -> Option<Self> {
        Some(Self {
            weight,
            what: what.into(),
            is_certain: false,
        })
    }

    pub(super) fn in_the(mut self, place: &str) -> Self {
        self.what = format!("the {place} {}", self.what);
        self
    }
}

impl Standard<'_> {
    pub fn tells_of_the_fault(&self, line: &str) -> bool {
        [&CARRIES_ON, &DOES_WITHOUT, &ADAPTS]
            .iter()
            .any(|it| it.is_in(line))
            || self.words.iter().any(|it| it.mentions(line))
    }

    /// A line that tells of the fault or the fall-back is a note, and no result.
    pub fn is_note(&self, line: &str) -> bool {
        WARNING.is_in(line) || self.tells_of_the_fault(line)
    }
}

/// The first of the weightiest.
pub fn worst(all: impl IntoIterator<Item = Difference>) -> Option<Difference> {
    let rank = |it: &Difference| std::cmp::Reverse((it.weight, it.is_certain));
    all.into_iter().min_by_key(rank)
}

pub fn output(healthy: &[&Run], run: &Run, standard: &Standard) -> io::Result<Option<Difference>> {
    let mut found = files::compare(healthy, run, standard)?;
    let stdout = Vec::from_iter(healthy.iter().map(|run| &run.stdout));
    found.extend(contents(&stdout, &run.stdout, standard)?.map(|it| it.in_the("output")));
    if standard.extent != Extent::LastLine {
        let stderr = Vec::from_iter(healthy.iter().map(|run| &run.stderr));
        found.extend(contents(&stderr, &run.stderr, standard)?.map(|it| it.in_the("error stream")));
    }
    if healthy
        .iter()
        .chain([&run])
        .any(|it| it.trace.streams_truncated)
    {
        found.extend(Difference::of(
            Weight::Doubt,
            "it printed more than can be kept",
        ));
    }
    Ok(worst(found))
}

pub(super) fn contents(
    healthy: &[&Content],
    got: &Content,
    standard: &Standard,
) -> io::Result<Option<Difference>> {
    // Healthy runs that are alike teach no more than one of them.
    let is_first = |&(at, content): &(usize, &&Content)| !healthy[..at].contains(content);
    let healthy = &Vec::from_iter(
        healthy
            .iter()
            .enumerate()
            .filter(is_first)
            .map(|(_, it)| *it),
    );
    let mut difference = match healthy.contains(&got) {
        true => None,
        false if healthy[0].is_text()? => text::compare(healthy, got, standard)?,
        false => binary::compare(healthy, got, standard)?,
    };
    if let Some(found) = difference
        .as_mut()
        .filter(|it| standard.lost && it.weight == Weight::Changed)
    {
        found.weight = Weight::Plain;
    }
    Ok(difference)
}
