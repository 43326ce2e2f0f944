//! The end of what a run printed.

use std::collections::HashSet;

use shakedown_evidence::{Evidence, Line, Role};

use crate::text::shorten;

const LINES: usize = 20;

pub fn tail(run: &Evidence) -> Vec<String> {
    // A launcher writes its ranks' lines out again.
    let is_first_hand = |line: &&Line| {
        run.process(line.process)
            .is_none_or(|it| it.role != Role::Launcher)
    };
    let relayed: HashSet<_> = run
        .lines
        .iter()
        .filter(is_first_hand)
        .map(|line| &line.text)
        .collect();
    let shown = run
        .lines
        .iter()
        .filter(|line| is_first_hand(line) || !relayed.contains(&line.text));
    let mut tail = Vec::from_iter(shown.rev().take(LINES).map(|line| shorten(&line.text, 500)));
    tail.reverse();
    tail
}
