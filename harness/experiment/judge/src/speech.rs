//! What a run said, and which of it is new.

use std::borrow::Cow;
use std::collections::HashSet;

use shakedown_evidence::{Line, Process, Run};

use crate::compare::tokens::digest;
use crate::ending::programs;

#[derive(Clone, Debug)]
pub struct Said<'a> {
    pub by: &'a Process,
    pub line: &'a Line,
    /// Without colours.
    pub text: Cow<'a, str>,
    /// The control has none like it.
    pub is_new: bool,
}

/// Every line that a process wrote to a standard stream, in order.
pub fn of<'a>(run: &'a Run, control: &Run) -> Vec<Said<'a>> {
    let usual = control.trace.lines.iter();
    let usual = HashSet::<u64>::from_iter(usual.map(|line| kind(&line.text, control)));
    let said = run
        .trace
        .lines
        .iter()
        .filter(|line| !line.text.trim().is_empty())
        .filter_map(|line| {
            let (text, is_new) = (
                without_colours(&line.text),
                !usual.contains(&kind(&line.text, run)),
            );
            Some(Said {
                by: run.trace.process(line.process)?,
                line,
                text,
                is_new,
            })
        });
    said.collect()
}

/// What `nvidia-smi` printed, if it is only a job's chore. A bare number may equal a result, so
/// those are left out.
pub fn status_lines<'a>(runs: impl Iterator<Item = &'a Run>, control: &Run) -> HashSet<&'a str> {
    let is_program = programs(&control.trace);
    let mut lines = HashSet::new();
    for Run { trace, .. } in runs {
        let is_status = |it: &Process| it.name == "nvidia-smi" && !is_program(it);
        let own = trace
            .lines
            .iter()
            .filter(|line| trace.process(line.process).is_some_and(is_status));
        lines.extend(
            own.map(|line| line.text.trim())
                .filter(|text| text.parse::<f64>().is_err()),
        );
    }
    lines
}

pub fn without_colours(text: &str) -> Cow<'_, str> {
    match text.contains('\x1b') {
        true => anstream::adapter::strip_str(text).to_string().into(),
        false => text.into(),
    }
}

/// Equal for lines that are alike. Only digests are held, since there may be very many.
pub fn kind(line: &str, run: &Run) -> u64 {
    digest(likeness(&without_colours(line), &run.folder))
}

/// A line with its numbers, its spacing and the name of the run's folder left out.
pub fn likeness(text: &str, folder: &str) -> Vec<u8> {
    let text = if folder.is_empty() {
        text.into()
    } else {
        text.replace(folder, "")
    };
    let (mut likeness, mut is_number, mut is_hex) = (Vec::new(), false, false);
    for byte in text.bytes() {
        is_hex = is_number && (byte == b'x' || is_hex && byte.is_ascii_hexdigit());
        is_number = is_hex || byte.is_ascii_digit() || is_number && b".e+".contains(&byte);
        if !is_number && !b" \t-".contains(&byte) {
            likeness.push(byte);
        }
    }
    likeness
}

impl Said<'_> {
    /// The text without the program's name in front: `oom-test: failed` names no cause.
    pub fn prose(&self) -> &str {
        let named = self
            .text
            .trim_start_matches('[')
            .strip_prefix(&self.by.name);
        named
            .filter(|rest| rest.starts_with([':', '[', ']']))
            .unwrap_or(&self.text)
    }
}
