//! What the program itself said, and which of it is new.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};
use std::hash::{BuildHasher, RandomState};
use std::sync::LazyLock;

use regex::Regex;
use shakedown_evidence::{Process, Role, Voice};

use super::record::Record;

#[derive(Clone, Debug)]
pub struct Said<'a> {
    /// `None` for a line of a log file.
    pub by: Option<&'a Process>,
    /// Without colours.
    pub text: Cow<'a, str>,
    pub voice: Voice,
    /// The control has none like it.
    pub is_new: bool,
}

/// The program's lines, in order, and then those of its logs.
pub fn of_the_program<'a>(run: &'a Record, control: &Record) -> Vec<Said<'a>> {
    // Only digests are held, since there may be very many.
    let hasher = RandomState::new();
    let kind = |said: &Said, root| hasher.hash_one(likeness(&said.text, root));
    let usual: HashSet<_> = everything(control)
        .map(|said| kind(&said, &control.root))
        .collect();
    let processes = control.evidence.processes.iter();
    let scripts = processes.filter(|process| process.shell && process.role == Role::Program);
    let scripts: HashSet<_> = scripts.map(|script| script.name.as_str()).collect();

    let mut disowned = HashSet::new();
    let is_own = |said: &Said<'a>| match said.by {
        Some(by) if by.shell && is_only_the_shells(said, by, &scripts) => {
            // A redirection may have put it in a log too.
            disowned.insert(said.text.clone());
            false
        }
        Some(by) => by.role == Role::Program,
        None => !disowned.contains(&said.text),
    };
    let own = everything(run).filter(is_own).map(|said| Said {
        is_new: !usual.contains(&kind(&said, &run.root)),
        ..said
    });
    own.collect()
}

/// Every line of a run, whoever wrote it. None is marked as new.
pub fn everything(run: &Record) -> impl Iterator<Item = Said<'_>> {
    let processes: HashMap<_, _> = run
        .evidence
        .processes
        .iter()
        .map(|process| (process.id, process))
        .collect();
    let written = run.evidence.lines.iter().filter_map(move |line| {
        Some((Some(*processes.get(&line.process)?), line.voice, &line.text))
    });
    let all = written.chain(run.logs.iter().map(|line| (None, Voice::Own, line)));
    all.map(|(by, voice, text)| Said {
        by,
        text: without_colours(text),
        voice,
        is_new: false,
    })
    .filter(|said| !said.text.trim().is_empty())
}

fn without_colours(text: &str) -> Cow<'_, str> {
    if text.contains('\x1b') {
        anstream::adapter::strip_str(text).to_string().into()
    } else {
        text.into()
    }
}

/// A shell speaks for a script that is itself the program, as `perror` does for one in C. But
/// behind `prog > ~/out` it starts nothing only because the fault stopped it, so the control must
/// show that it is among those `scripts`. Its traces and its `nvcc: not found` never count.
fn is_only_the_shells(said: &Said, shell: &Process, scripts: &HashSet<&str>) -> bool {
    static NOT_FOUND: LazyLock<Regex> = LazyLock::new(|| {
        let pattern =
            r": (command )?not found(: \S+)?$|: line \d+: \S+: No such file or directory$";
        Regex::new(pattern).expect("a valid pattern")
    });
    let text = &said.text;
    text.starts_with("shakedown: ")
        || said.voice == Voice::Shell
            && (!scripts.contains(&*shell.name)
                || text.starts_with('+')
                || NOT_FOUND.is_match(text))
}

/// A line with its numbers and the run's paths left out.
pub fn likeness(text: &str, root: &str) -> String {
    let text = if root.is_empty() {
        text.into()
    } else {
        text.replace(root, "")
    };
    let mut likeness = String::with_capacity(text.len());
    let mut rest = text.trim();
    while let Some(c) = rest.chars().next() {
        let end = |from: usize, within: fn(char) -> bool| {
            rest[from..]
                .find(|c| !within(c))
                .map_or(rest.len(), |length| from + length)
        };
        let (mark, length) = match c {
            '0' if rest.starts_with("0x") => ('#', end(2, |c| c.is_ascii_hexdigit())),
            '0'..='9' => ('#', end(0, |c| c.is_ascii_digit() || c == '.')),
            // Columns are padded to the width of their numbers.
            ' ' | '\t' => (' ', end(0, |c| c == ' ' || c == '\t')),
            _ => (c, c.len_utf8()),
        };
        likeness.push(mark);
        rest = &rest[length..];
    }
    likeness
}

impl Said<'_> {
    /// The text without the program's name in front: `oom-test: failed` names no cause.
    pub fn prose(&self) -> &str {
        let named = self
            .by
            .and_then(|by| self.text.trim_start_matches('[').strip_prefix(&by.name));
        named
            .filter(|rest| rest.starts_with([':', '[', ']']))
            .unwrap_or(&self.text)
    }
}
