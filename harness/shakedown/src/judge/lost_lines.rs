//! With no `result` key: the output that two controls agree on must also be in the run.

use std::collections::{HashMap, HashSet};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};
use std::ops::Range;
use std::sync::LazyLock;
use std::time::Duration;

use regex::Regex;

use super::compare::{Difference, Extent, NUMBER, brief, too_much};
use super::record::Output;
use super::times;

/// A number, or an id, address or checksum in hexadecimal: what may vary while the words do not.
static VALUE: LazyLock<Regex> = LazyLock::new(|| {
    let uuid = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}";
    // A long decimal number begins like one, and must stay in one piece.
    let hex = r"0x[0-9a-f]+|[-+]?\b[0-9a-f]{8,}\b(?:\.[0-9]*(?:[ed][-+]?[0-9]+)?)?";
    Regex::new(&format!("(?i-u){uuid}|{hex}|{}", NUMBER.as_str())).expect("a valid pattern")
});

/// `lasted` is how long the control ran.
pub fn lost_line(
    [control, again, printed]: [&Output; 3],
    extent: Extent,
    lasted: Duration,
) -> Difference {
    match (control, again, printed) {
        (Output::Lines(control), Output::Lines(again), Output::Lines(printed)) => {
            let lost = lost_in_text([control, again, printed], extent, lasted);
            lost.map_or(Difference::None, |Loss { line, instead }| {
                let instead = instead.map(|other| format!("; it printed `{other}`"));
                let instead = instead.unwrap_or_default();
                Difference::Found(format!("the line `{line}` is missing{instead}"))
            })
        }
        (Output::Digest(_), _, _) if control == printed => Difference::None,
        (Output::Digest(_), _, Output::Lines(_) | Output::Digest(_)) if control == again => {
            Difference::Found("the output differs from the control's".into())
        }
        _ => too_much(),
    }
}

/// A line of the controls, and any like it that the run has in its place.
pub struct Loss {
    pub line: String,
    pub instead: Option<String>,
}

pub fn lost_in_text(
    [control, again, printed]: [&str; 3],
    extent: Extent,
    lasted: Duration,
) -> Option<Loss> {
    let (wanted, again) = (part(control, extent), part(again, extent));
    // The usual case: all is there, with a warning in between.
    let mut ahead = printed.lines();
    if wanted.lines().all(|line| ahead.any(|other| other == line)) {
        return None;
    }
    let line = |text: &str, index| brief(text.lines().nth(index).unwrap_or_default());
    let figures = Figures::in_output(wanted, lasted);
    let tables = [wanted, again, printed].map(|output| Table::new(output, &figures));
    let losses = tables[0].lines.chunk_by(|a, b| a.words == b.words);
    let losses = losses.filter_map(|alike| first_lost(&tables, alike[0].words));
    let (lost, instead) = losses.min_by_key(|&(lost, _)| lost)?;
    Some(Loss {
        line: line(wanted, lost),
        instead: instead.map(|other| line(printed, other)),
    })
}

fn part(text: &str, extent: Extent) -> &str {
    match extent {
        Extent::Whole => text,
        Extent::LastLine => text.lines().rfind(|line| !line.is_empty()).unwrap_or(""),
    }
}

/// The times in a control's output that are longer than it ran, and so are part of its result.
/// Any other is left out, since two controls may print a timing alike by chance.
struct Figures(HashSet<(u64, usize)>);

impl Figures {
    fn in_output(output: &str, lasted: Duration) -> Self {
        let in_line = |text| {
            let long = times::find(text)
                .enumerate()
                .filter(|(_, time)| time.exceeds(lasted));
            long.map(move |(position, _)| (words(&times::mask(text)), position))
        };
        Self(output.lines().flat_map(in_line).collect())
    }

    fn among<'a>(&self, words: u64, text: &'a str) -> impl Iterator<Item = &'a str> {
        let times = (!self.0.is_empty()).then(|| times::find(text).enumerate());
        let kept = times.into_iter().flatten();
        kept.filter(move |(position, _)| self.0.contains(&(words, *position)))
            .map(|(_, time)| time.text())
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
    fn new(output: &str, figures: &Figures) -> Self {
        let mut table = Self::default();
        for (index, text) in output
            .lines()
            .enumerate()
            .filter(|(_, text)| !text.is_empty())
        {
            let timeless = times::mask(text);
            let words = words(&timeless);
            let first = table.numbers.len() as u32;
            let numbers = VALUE.find_iter(&timeless).map(|number| number.as_str());
            let numbers = numbers.chain(figures.among(words, text));
            table.numbers.extend(numbers.map(digest));
            table.lines.push(Line {
                words,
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

/// What a line says, apart from its numbers and its spacing.
fn words(timeless: &str) -> u64 {
    let words = VALUE.replace_all(timeless, "\0");
    digest(words.split_whitespace().collect::<String>())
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
