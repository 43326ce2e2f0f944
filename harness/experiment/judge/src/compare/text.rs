//! Compares a text with healthy runs': the values of its lines, and the lines that it adds or lacks.

use std::collections::{HashMap, HashSet};
use std::io;

use shakedown_evidence::Content;

use super::lines::{Extent, Line, ROOM, pair};
use super::tokens::{Vocabulary, tokens};
use super::values::Values;
use super::{Difference, Standard, Weight, worst};
use crate::wording::{ALARM, FINDING, RESULT, SET_UP, Wording, brief, is_measure};

static FIGURE: Wording = Wording::new(r"= *[-+]?\d|\d\.\d\d|: *[-+]?[\d.]+$|^\W*\d[\W\d]*$");

/// The lines of one shape that not every run has.
struct Surplus {
    /// For each healthy run, and last for the run that is judged.
    counts: Vec<usize>,
    line: Line,
}

pub fn compare(
    healthy: &[&Content],
    got: &Content,
    standard: &Standard,
) -> io::Result<Option<Difference>> {
    let mut words = Vocabulary::default();
    healthy
        .iter()
        .try_for_each(|text| words.learn(text.lines()))?;
    let texts = [healthy, &[got]].concat();
    let (varying, difference) = pass(&texts, &words, standard.extent, standard)?;
    let weight = |text: &&Content| text.size as usize + text.lines().count() * size_of::<Line>();
    let fits = || {
        texts.iter().all(|it| it.size as usize <= ROOM)
            && texts.iter().map(weight).sum::<usize>() <= ROOM
    };
    if standard.extent != Extent::Whole || varying == 0 && difference.is_none() || !fits() {
        return Ok(difference);
    }
    // Lines in an order of chance would make every value seem to vary.
    Ok(match pass(&texts, &words, Extent::Sorted, standard)? {
        (fewer, sorted) if standard.is_unordered || fewer * 4 < varying => sorted,
        (0, None) if difference.is_some() => {
            Difference::of(Weight::Changed, "has its lines in another order")
        }
        _ => difference,
    })
}

/// Returns how many values varied between healthy runs, and the worst difference.
fn pass(
    texts: &[&Content],
    words: &Vocabulary,
    extent: Extent,
    standard: &Standard,
) -> io::Result<(usize, Option<Difference>)> {
    let (mut values, mut surplus) = (Values::default(), HashMap::new());
    let mut unpaired = HashSet::new();
    let is_paired = pair(texts, words, extent, standard.status_lines, |row| {
        let healthy = Vec::from_iter(row[..row.len() - 1].iter().flatten());
        let got = row.last().and_then(Option::as_ref);
        if let Some(got) = got.filter(|_| healthy.len() == row.len() - 1) {
            return values.add(&healthy, got, standard);
        }
        unpaired.extend(got.map(|line| line.number));
        let line = got.unwrap_or_else(|| healthy[0]);
        let new = || Surplus {
            counts: vec![0; row.len()],
            line: line.clone(),
        };
        let counts = &mut surplus.entry(line.shape).or_insert_with(new).counts;
        counts
            .iter_mut()
            .zip(row)
            .for_each(|(count, line)| *count += usize::from(line.is_some()));
    })?;
    let (mut added, mut missing) = (Vec::new(), Vec::new());
    for Surplus { mut counts, line } in surplus.into_values() {
        let got = counts.pop().unwrap_or(0);
        let (fewest, most) = (
            counts.iter().min().unwrap_or(&0),
            counts.iter().max().unwrap_or(&0),
        );
        let slack = if values.has_rows(line.shape) {
            2 * (most - fewest)
        } else {
            0
        };
        if got > most + 2 * (most - fewest) {
            added.push((values.has_rows(line.shape), line));
        } else if got + slack < *fewest && (got == 0 || most == fewest || slack > 0) {
            missing.push((values.has_rows(line.shape), line));
        }
    }
    added.sort_by_key(|(_, line)| line.number);
    missing.sort_by_key(|(_, line)| line.number);
    let additions = additions(&added, &unpaired, standard);
    let is_replaced = !additions.is_empty();
    let losses = missing
        .iter()
        .filter_map(|(is_cut, line)| loss(line, *is_cut, is_replaced, standard));
    let varying = values.varying();
    let all = values.differences().chain(losses).chain(additions);
    Ok((
        varying,
        match is_paired {
            true => worst(all),
            false => worst(all.chain(Difference::of(
                Weight::Doubt,
                "is too unlike the control's to compare",
            ))),
        },
    ))
}

/// The added lines that are no part of a note. Each comes with whether healthy runs have its like.
fn additions(
    added: &[(bool, Line)],
    unpaired: &HashSet<usize>,
    standard: &Standard,
) -> Vec<Difference> {
    let mut found = Vec::new();
    // The rules around a note may be far from the line that tells of the fault.
    let has_note = added.iter().any(|(_, line)| standard.is_note(&line.text));
    for passage in added.chunk_by(|a, b| (a.1.number..b.1.number).all(|it| unpaired.contains(&it)))
    {
        let is_note = passage.iter().any(|(_, line)| standard.is_note(&line.text));
        for (is_repeated, Line { text, .. }) in passage {
            let weight = match is_repeated {
                _ if ALARM.is_in(text) && !standard.tells_of_the_fault(text) => Weight::Plain,
                _ if standard.extent != Extent::Whole || standard.is_note(text) => continue,
                _ if !standard.lost && is_incidental(text) => continue,
                _ if has_note && !text.contains(char::is_alphanumeric) => continue,
                true => Weight::Changed,
                false if is_note => continue,
                false => Weight::Doubt,
            };
            found.extend(Difference::of(
                weight,
                format!("has the line `{}`, which the control lacks", brief(text)),
            ));
        }
    }
    found
}

/// `is_cut` says that the run has other lines of this shape.
fn loss(line: &Line, is_cut: bool, is_replaced: bool, standard: &Standard) -> Option<Difference> {
    let has_value = tokens(&line.text).any(|it| it.number.is_some());
    let weight = match is_incidental(&line.text) {
        true if standard.is_explained && !standard.lost => return None,
        false if has_value && (is_cut || !standard.is_explained && !is_replaced) => Weight::Plain,
        _ => Weight::Changed,
    };
    Difference::of(weight, format!("lacks the line `{}`", brief(&line.text)))
}

/// A line about the machine, the set-up or the run's cost, with no result in it.
pub fn is_incidental(line: &str) -> bool {
    !RESULT.is_in(line) && (is_measure(line) || SET_UP.is_in(line) && !FIGURE.is_in(line))
}

/// Whether the text has a line that reads as something that the program found.
pub fn shows_a_result(text: &Content) -> bool {
    let is_result = |line: &str| {
        let has_value = line.contains(|c: char| c.is_ascii_digit());
        FINDING.is_in(line)
            || has_value && !is_incidental(line) && (FIGURE.is_in(line) || RESULT.is_in(line))
    };
    text.lines()
        .map_while(Result::ok)
        .any(|line| is_result(&line))
}
