//! With no `result` key: what two controls agree on must also be in the run.

use std::collections::HashMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};
use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::compare::{Difference, Extent, NUMBER, brief, too_much};
use super::record::{Files, Output};

pub fn lost_file(control: &Files, again: &Files, left: &Files) -> Difference {
    if let Some(how) = lost_among_the_listed(control, again, left) {
        Difference::Found(how)
    } else if control == left || [control, again, left].map(Files::are_all_listed) == [true; 3] {
        Difference::None
    } else if control.count == again.count && left.count < control.count {
        Difference::Found(format!(
            "it left {} files, and the control {}",
            left.count, control.count
        ))
    } else {
        Difference::Unknown(
            "there are too many files to compare: say what matters with `result`".into(),
        )
    }
}

fn lost_among_the_listed(control: &Files, again: &Files, left: &Files) -> Option<String> {
    let last_listed = left.listed.last_key_value().map(|(path, _)| path);
    control.listed.iter().find_map(|(path, wanted)| {
        let again = again.listed.get(path)?;
        let least = if wanted.size == again.size {
            wanted.size
        } else {
            wanted.size.min(again.size).min(1)
        };
        let name = path.display();
        match left.listed.get(path) {
            None if !left.are_all_listed() && Some(path) > last_listed => None,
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
    let (wanted, again) = (part(control, extent), part(again, extent));
    // The usual case: all is there, with a warning in between.
    let mut ahead = printed.lines();
    if wanted.lines().all(|line| ahead.any(|other| other == line)) {
        return Difference::None;
    }
    let line = |text: &str, index| brief(text.lines().nth(index).unwrap_or_default());
    let tables = [wanted, again, printed].map(Table::new);
    let losses = tables[0].lines.chunk_by(|a, b| a.words == b.words);
    let losses = losses.filter_map(|alike| first_lost(&tables, alike[0].words));
    match losses.min_by_key(|&(lost, _)| lost) {
        None => Difference::None,
        Some((lost, instead)) => {
            let instead = instead.map(|other| format!("; it printed `{}`", line(printed, other)));
            Difference::Found(format!(
                "the line `{}` is missing{}",
                line(wanted, lost),
                instead.unwrap_or_default()
            ))
        }
    }
}

fn part(text: &str, extent: Extent) -> &str {
    match extent {
        Extent::Whole => text,
        Extent::LastLine => text.lines().rfind(|line| !line.is_empty()).unwrap_or(""),
    }
}

/// An output's lines, sorted by their words. There may be very many, so it holds only digests.
#[derive(Default)]
struct Table {
    lines: Vec<Line>,
    numbers: Vec<u64>,
}

struct Line {
    words: u64,
    index: usize,
    numbers: Range<u32>,
}

impl Table {
    /// Times are left out: two controls may print one alike by chance.
    fn new(output: &str) -> Self {
        static TIME: LazyLock<Regex> = LazyLock::new(|| {
            let number = r"[0-9][0-9.]*(e[-+]?[0-9]+)?";
            let pattern = format!(
                r"(?i-u){number} ?([nmu]?s|secs?|seconds?)\b|\b(elapsed|took)[ :=]*{number}"
            );
            Regex::new(&pattern).expect("a valid pattern")
        });
        let mut table = Self::default();
        for (index, text) in output
            .lines()
            .enumerate()
            .filter(|(_, text)| !text.is_empty())
        {
            let timeless = TIME.replace_all(text, "T");
            let first = table.numbers.len() as u32;
            let numbers = NUMBER.find_iter(&timeless);
            table
                .numbers
                .extend(numbers.map(|number| digest(number.as_str())));
            let words = NUMBER.replace_all(&timeless, "\0");
            table.lines.push(Line {
                words: digest(words.split_whitespace().collect::<String>()),
                index,
                numbers: first..table.numbers.len() as u32,
            });
        }
        table
            .lines
            .sort_unstable_by_key(|line| (line.words, line.index));
        table
    }

    fn with_words(&self, words: u64) -> &[Line] {
        let start = self.lines.partition_point(|line| line.words < words);
        let end = self.lines.partition_point(|line| line.words <= words);
        &self.lines[start..end]
    }

    fn numbers(&self, line: &Line) -> &[u64] {
        &self.numbers[line.numbers.start as usize..line.numbers.end as usize]
    }

    /// How often each row of numbers goes with these words.
    fn tally(&self, words: u64) -> HashMap<u64, u32> {
        let mut tally = HashMap::new();
        for line in self.with_words(words) {
            *tally.entry(digest(self.numbers(line))).or_default() += 1;
        }
        tally
    }
}

fn digest(value: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::new().hash_one(value)
}

/// Among lines with these words: the index of the first that was not printed, and of what was in
/// its place.
fn first_lost([control, second, run]: &[Table; 3], words: u64) -> Option<(usize, Option<usize>)> {
    let [wanted, again, printed] = [control, second, run].map(|table| table.with_words(words));
    if again.is_empty() {
        return None;
    }
    let loss = |at: usize| (wanted[at].index, printed.get(at).map(|line| line.index));
    let (mut repeated, mut unclaimed) = (second.tally(words), run.tally(words));
    let claim = |tally: &mut HashMap<u64, u32>, line: &Line| {
        let count = tally.get_mut(&digest(control.numbers(line)));
        count
            .filter(|count| **count > 0)
            .map(|count| *count -= 1)
            .is_some()
    };
    let mut unsteady = Vec::new();
    for (position, line) in wanted.iter().enumerate() {
        if !claim(&mut repeated, line) {
            unsteady.push(position);
        } else if !claim(&mut unclaimed, line) {
            return Some(loss(position));
        }
    }
    // Where a number changes from run to run, the line's other numbers must still be right.
    // Ranks print in any order, so the search starts at the line's own place and goes round.
    unsteady.into_iter().find_map(|position| {
        let numbers = control.numbers(&wanted[position]);
        let twin = again.get(position).filter(|_| again.len() == wanted.len());
        let is_steady =
            |at: usize| twin.is_some_and(|twin| second.numbers(twin).get(at) == numbers.get(at));
        let serves = |other: &Line| {
            (0..numbers.len())
                .all(|at| !is_steady(at) || run.numbers(other).get(at) == numbers.get(at))
        };
        let (before, from_here) = printed.split_at(position.min(printed.len()));
        (!from_here.iter().chain(before).any(serves)).then(|| loss(position))
    })
}
