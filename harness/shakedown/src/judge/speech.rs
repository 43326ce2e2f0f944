//! What the program itself said, and which of it is new.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use regex::Regex;
use shakedown_supervisor::evidence::{Process, Role};

use super::record::Record;

#[derive(Clone, Debug)]
pub struct Said<'a> {
    /// `None` for a line of a log file.
    pub by: Option<&'a Process>,
    /// Without colours.
    pub text: String,
    /// The control has none like it.
    pub is_new: bool,
}

/// The program's lines, in order, and then those of its logs.
pub fn of_the_program<'a>(run: &'a Record, control: &Record) -> Vec<Said<'a>> {
    let usual: HashSet<_> = everything(control)
        .map(|(_, text)| likeness(&text, &control.root))
        .collect();
    let own = everything(run).filter(|(by, text)| {
        by.is_none_or(|by| by.role == Role::Program && !is_shell_complaint(by, text))
    });
    own.map(|(by, text)| Said {
        by,
        is_new: !usual.contains(&likeness(&text, &run.root)),
        text,
    })
    .collect()
}

/// Every line of a run, whoever wrote it.
pub fn everything(run: &Record) -> impl Iterator<Item = (Option<&Process>, String)> {
    let processes: HashMap<_, _> = run
        .evidence
        .processes
        .iter()
        .map(|process| (process.id, process))
        .collect();
    let written = run
        .evidence
        .lines
        .iter()
        .filter_map(move |line| Some((Some(*processes.get(&line.process)?), &line.text)));
    let all = written.chain(run.logs.iter().map(|line| (None, line)));
    all.map(|(by, text)| (by, anstream::adapter::strip_str(text).to_string()))
        .filter(|(_, text)| !text.trim().is_empty())
}

/// A script that is itself the program still did not write the shell's `nvcc: not found`.
fn is_shell_complaint(by: &Process, text: &str) -> bool {
    static NOT_FOUND: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = r"^(\S*sh|.+: (line )?\d+): (exec: )?\S+: (command )?not found$|: line \d+: \S+: No such file or directory$";
        Regex::new(pattern).expect("a valid pattern")
    });
    by.shell && (NOT_FOUND.is_match(text) || text.starts_with("shakedown: "))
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
