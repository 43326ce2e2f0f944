//! Holds each value of a line to what healthy runs have in its place.

use std::collections::HashMap;

use super::lines::Line;
use super::tokens::{Token, label, tokens};
use super::{Difference, Standard, Weight};
use crate::wording::{CLOCK, MEMORY, RATE, RESULT, SETTING, TIME, Wording, brief};

/// A value that varies may lie this many times the healthy runs' spread outside their range.
const BAND: f64 = 4.0;
/// From this many rows on, a column's rows vouch for each other's spread.
const ROWS: usize = 8;

#[derive(Default)]
pub struct Values {
    /// By shape and place. Only columns in which something varies or differs are held.
    columns: HashMap<(u64, usize), Column>,
    rows: HashMap<u64, usize>,
}

#[derive(Default)]
struct Column {
    varying: usize,
    spread: f64,
    zeros: usize,
    /// The worst of the values that were steady and changed, and of those that left their band.
    strays: [Option<Stray>; 2],
}

struct Stray {
    distance: f64,
    step: f64,
    difference: Difference,
}

impl Values {
    pub fn add(&mut self, healthy: &[&Line], got: &Line, standard: &Standard) {
        *self.rows.entry(got.shape).or_default() += 1;
        if healthy.iter().all(|line| line.text == got.text) {
            return;
        }
        let rows: Vec<Vec<_>> = healthy
            .iter()
            .map(|line| tokens(&line.text).collect())
            .collect();
        let own: Vec<_> = tokens(&got.text).collect();
        for (place, token) in own.iter().enumerate() {
            let samples = || rows.iter().filter_map(|row| row.get(place));
            let Some(first) = samples()
                .next()
                .filter(|_| samples().any(|it| it.text != token.text))
            else {
                continue;
            };
            let varies = samples().any(|it| it.text != first.text);
            let column = self.columns.entry((got.shape, place)).or_default();
            column.varying += usize::from(varies);
            let unit = |token: &Token| token.number.map(|it| it.unit.to_owned());
            let is_numeric =
                samples().all(|it| it.number.is_some() && (!varies || unit(it) == unit(first)));
            let values = || samples().filter_map(Token::value);
            let (low, high) = (
                values().fold(f64::MAX, f64::min),
                values().fold(f64::MIN, f64::max),
            );
            let step = first.number.map_or(1.0, |it| it.step);
            let value = token
                .value()
                .filter(|_| is_numeric && unit(token) == unit(first));
            let distance = value.map_or(f64::MAX, |value| (low - value).max(value - high));
            column.spread = column.spread.max(if is_numeric { high - low } else { 0.0 });

            let is_void =
                token.value().is_some_and(|it| !it.is_finite()) && values().all(f64::is_finite);
            let is_zero = value == Some(0.0) && values().all(|it| it.abs() >= 20.0 * step);
            let is_usual = match varies {
                true => !is_numeric || distance <= BAND * (high - low),
                false => value.is_some_and(|value| agrees(first, value, standard.lost)),
            };
            if is_usual && !is_void && !is_zero
                || is_about_the_run(&label_in(got, &own, place), first, token, varies, standard)
            {
                continue;
            }
            column.zeros += usize::from(is_zero && varies);
            let is_plain = is_void || value == Some(0.0) && (is_zero || !is_usual);
            let distance = if is_void { f64::INFINITY } else { distance };
            let worst = &mut column.strays[usize::from(varies)];
            if worst.as_ref().is_none_or(|worst| distance > worst.distance) {
                let what = format!(
                    "has `{}` where the control has `{}`",
                    brief(&got.text),
                    brief(&healthy[0].text)
                );
                let weight = if is_plain {
                    Weight::Plain
                } else {
                    Weight::Changed
                };
                let difference = Difference {
                    weight,
                    what,
                    is_certain: is_void,
                };
                *worst = Some(Stray {
                    distance,
                    step,
                    difference,
                });
            }
        }
    }

    pub fn has_rows(&self, shape: u64) -> bool {
        self.rows.contains_key(&shape)
    }

    /// How many values differed between healthy runs.
    pub fn varying(&self) -> usize {
        self.columns.values().map(|column| column.varying).sum()
    }

    /// In a steady order, so that a report is the same each time.
    pub fn differences(self) -> impl Iterator<Item = Difference> {
        let mut columns = Vec::from_iter(self.columns);
        columns.sort_by_key(|(key, _)| *key);
        columns.into_iter().flat_map(move |((shape, _), column)| {
            let rows = self.rows[&shape];
            // Where many rows vary, a few healthy runs agree on some by chance.
            let is_pooled =
                rows >= ROWS && column.varying * ROWS >= rows && column.zeros * 2 * ROWS < rows;
            let strays = column.strays.into_iter().zip([false, true]);
            strays.filter_map(move |(stray, varies)| {
                let stray = stray?;
                let is_chance = varies || column.spread <= 50.0 * stray.step;
                let is_usual = is_pooled && is_chance && stray.distance <= BAND * column.spread;
                (!is_usual).then_some(stray.difference)
            })
        })
    }
}

/// The last digits of a float may differ, and more of them where the work took another route.
fn agrees(wanted: &Token, got: f64, lost: bool) -> bool {
    wanted.number.is_some_and(|wanted| {
        let (size, error) = (wanted.value.abs(), (wanted.value - got).abs());
        let (tolerance, digits) = if lost { (1e-12, 1e7) } else { (1e-5, 1e4) };
        let is_rounding = size >= digits * wanted.step && error <= 1.5 * wanted.step;
        error == 0.0 || !wanted.is_whole && (is_rounding || error <= tolerance * size)
    })
}

/// In a table, a value's label is the heading of its column.
fn label_in(line: &Line, tokens: &[Token], place: usize) -> String {
    static SHARE: Wording = Wording::new("%|share|percent|fraction");
    let separator = ['|', ',', ';']
        .into_iter()
        .find(|&it| line.heading.contains(it));
    let cells = |text| match separator {
        Some(separator) => Vec::from_iter(str::split(text, separator)),
        None => Vec::from_iter(str::split_whitespace(text)),
    };
    let (heads, own) = (cells(&line.heading), label(tokens, place));
    let through = &line.text[..line.text.ceil_char_boundary(tokens[place].at + 1)];
    match heads.get(cells(through).len() - 1) {
        Some(head) if heads.len() > 1 && heads.len() == cells(&line.text).len() => {
            let is_share = SHARE.is_in(head) && TIME.is_in(&line.heading);
            format!("{} #", if is_share { "cpu use" } else { head.trim() })
        }
        _ => own,
    }
}

/// Whether a value tells how this run went, and not what it found: its time, speed or settings.
/// A label alone is not enough for a time, which must also fit in the run.
fn is_about_the_run(
    label: &str,
    wanted: &Token,
    got: &Token,
    varies: bool,
    standard: &Standard,
) -> bool {
    let Some((wanted, got)) = wanted.number.zip(got.number) else {
        return !standard.lost && CLOCK.is_in(label) && got.text.contains(':');
    };
    let has_unit = |unit| label.split([' ', '(', '[']).any(|word| word == unit);
    let scales = [
        ("ns", 1e-9),
        ("us", 1e-6),
        ("µs", 1e-6),
        ("ms", 1e-3),
        ("s", 1.0),
    ];
    let scale = scales
        .into_iter()
        .find(|(unit, _)| has_unit(*unit))
        .map(|(_, scale)| scale);
    let longest = wanted.value.max(got.value) - wanted.step;
    let fits = longest * scale.unwrap_or(1e-3) <= standard.duration.as_secs_f64();
    // A finer reading than this would have varied.
    let is_reading = fits && (varies || wanted.step * scale.unwrap_or(1.0) >= 0.99e-3);
    let is_fine = wanted.step * scale.unwrap_or(1.0) < 1.0 || wanted.value == 0.0;
    let is_jitter = is_fine && (got.value > wanted.value || wanted.value <= 2.0 * wanted.step);
    // A real speed with more digits than this would have varied.
    let is_coarse = wanted.value < 1000.0 * wanted.step;
    let is_emptied =
        got.value == 0.0 && !varies && wanted.value > 4.0 * wanted.step && !standard.is_explained;
    match standard.lost {
        true => {
            got.value > 0.0
                && (is_reading && CLOCK.is_in(label)
                    || varies
                        && (RATE.is_in(label) || MEMORY.is_in(label) || fits && TIME.is_in(label)))
        }
        false => {
            is_reading
                && (CLOCK.is_in(label)
                    || TIME.is_in(label) && (is_jitter || varies && got.value > 0.0))
                || !is_emptied
                    && (RATE.is_in(label) && (varies || is_coarse)
                        || MEMORY.is_in(label)
                        || wanted.is_whole && SETTING.is_in(label) && !RESULT.is_in(label))
        }
    }
}
