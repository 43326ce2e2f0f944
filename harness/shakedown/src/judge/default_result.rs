//! With no `result` key: what two controls agree on must also be in the run.

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;
use std::sync::LazyLock;

use regex::Regex;

use super::compare::{Difference, Extent, NUMBER, brief, too_much};
use super::record::{Left, Output};

type Files = BTreeMap<PathBuf, Left>;

pub fn lost_file(control: &Files, again: &Files, left: &Files) -> Option<String> {
    control.iter().find_map(|(path, wanted)| {
        let again = again.get(path)?;
        let least = if wanted.size == again.size {
            wanted.size
        } else {
            wanted.size.min(again.size).min(1)
        };
        let name = path.display();
        match left.get(path) {
            None => Some(format!("the file {name} is missing")),
            Some(left) if left.size < least => Some(format!(
                "the file {name} has {} bytes, and the control's has {}",
                left.size, wanted.size
            )),
            // A longer file may be a log with a warning in it.
            Some(left) if wanted == again && left.size == wanted.size && left != wanted => {
                Some(format!("the file {name} differs from the control's"))
            }
            Some(_) => None,
        }
    })
}

pub fn lost_line(control: &Output, again: &Output, printed: &Output, extent: Extent) -> Difference {
    let (control, again, printed) = match (control, again, printed) {
        (Output::Lines(control), Output::Lines(again), Output::Lines(printed)) => {
            (control, again, printed)
        }
        (Output::Digest(_), _, _) if control == printed => return Difference::None,
        (Output::Digest(_), _, Output::Lines(_) | Output::Digest(_)) if control == again => {
            return Difference::Found("the output differs from the control's".into());
        }
        _ => return too_much(),
    };
    if control == printed {
        return Difference::None;
    }
    let part = |lines: &[String]| match extent {
        Extent::Whole => 0,
        Extent::LastLine => lines.iter().rposition(|line| !line.is_empty()).unwrap_or(0),
    };
    let (wanted, again, printed) = (
        kinds(&control[part(control)..]),
        kinds(&again[part(again)..]),
        kinds(printed),
    );
    let losses = wanted.iter().filter_map(|(words, wanted)| {
        first_lost(
            wanted,
            again.get(words)?,
            printed.get(words).map_or(&[], Vec::as_slice),
        )
    });
    match losses.min_by_key(|(lost, _)| lost.index) {
        None => Difference::None,
        Some((lost, instead)) => {
            let instead = instead.map(|other| format!("; it printed `{}`", brief(other.text)));
            Difference::Found(format!(
                "the line `{}` is missing{}",
                brief(lost.text),
                instead.unwrap_or_default()
            ))
        }
    }
}

struct Line<'a> {
    index: usize,
    text: &'a str,
    numbers: Vec<String>,
}

/// Lines by their words. Times are left out: two controls may print one alike by chance.
fn kinds(lines: &[String]) -> HashMap<String, Vec<Line<'_>>> {
    static TIME: LazyLock<Regex> = LazyLock::new(|| {
        let number = r"[0-9][0-9.]*(e[-+]?[0-9]+)?";
        let pattern =
            format!(r"(?i-u){number} ?([nmu]?s|secs?|seconds?)\b|\b(elapsed|took)[ :=]*{number}");
        Regex::new(&pattern).expect("a valid pattern")
    });
    let mut kinds: HashMap<_, Vec<_>> = HashMap::new();
    for (index, text) in lines
        .iter()
        .enumerate()
        .filter(|(_, text)| !text.is_empty())
    {
        let timeless = TIME.replace_all(text, "T");
        let numbers = NUMBER
            .find_iter(&timeless)
            .map(|number| number.as_str().into())
            .collect();
        let words = NUMBER
            .replace_all(&timeless, "\0")
            .split_whitespace()
            .collect();
        kinds.entry(words).or_default().push(Line {
            index,
            text,
            numbers,
        });
    }
    kinds
}

/// Among lines with the same words: the first that was not printed, and what was in its place.
fn first_lost<'a>(
    wanted: &'a [Line],
    again: &[Line],
    printed: &'a [Line],
) -> Option<(&'a Line<'a>, Option<&'a Line<'a>>)> {
    let (mut repeated, mut unclaimed) = (tally(again), tally(printed));
    let claim = |tally: &mut HashMap<&[String], usize>, line: &Line| {
        let count = tally.get_mut(&line.numbers[..]).filter(|count| **count > 0);
        count.map(|count| *count -= 1).is_some()
    };
    let mut unsteady = Vec::new();
    for (position, line) in wanted.iter().enumerate() {
        if !claim(&mut repeated, line) {
            unsteady.push(position);
        } else if !claim(&mut unclaimed, line) {
            return Some((line, printed.get(position)));
        }
    }
    // Where a number changes from run to run, the line's other numbers must still be right.
    // Ranks print in any order, so the search starts at the line's own place and goes round.
    unsteady.into_iter().find_map(|position| {
        let line = &wanted[position];
        let twin = again.get(position).filter(|_| again.len() == wanted.len());
        let is_steady =
            |at: usize| twin.is_some_and(|twin| twin.numbers.get(at) == line.numbers.get(at));
        let serves = |other: &Line| {
            (0..line.numbers.len())
                .all(|at| !is_steady(at) || other.numbers.get(at) == line.numbers.get(at))
        };
        let (before, from_here) = printed.split_at(position.min(printed.len()));
        (!from_here.iter().chain(before).any(serves)).then(|| (line, printed.get(position)))
    })
}

fn tally<'a>(lines: &'a [Line]) -> HashMap<&'a [String], usize> {
    let mut tally = HashMap::new();
    for line in lines {
        *tally.entry(&line.numbers[..]).or_default() += 1;
    }
    tally
}
