//! Is a run's result the control's?

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;
use std::sync::LazyLock;

use regex::Regex;

use super::record::{Content, Item, Output, Product, Record};
use super::speech::likeness;
use crate::text::shorten;

/// One control cannot tell a difference from noise, such as a time in the output.
#[derive(Debug, PartialEq)]
pub struct NeedsSecondControl;

#[derive(Debug, PartialEq)]
pub enum Difference {
    None,
    Found(String),
    /// The two controls differ in what `result` names, so it proves nothing.
    Unrepeatable(String),
    /// There is too much to compare.
    Unknown(String),
}

/// How much of the control's output a run must repeat, when there is no `result`.
#[derive(Clone, Copy)]
pub enum Extent {
    Whole,
    /// A restart does not print the earlier steps again.
    LastLine,
}

pub fn compare(
    control: &Record,
    second: Option<&Record>,
    run: &Record,
    tolerance: f64,
    extent: Extent,
) -> Result<Difference, NeedsSecondControl> {
    let difference = match (
        &control.product,
        &second.unwrap_or(control).product,
        &run.product,
    ) {
        (Product::Declared(wanted), Product::Declared(again), Product::Declared(got)) => {
            match (
                declared(wanted, got, tolerance),
                declared(wanted, again, tolerance),
            ) {
                (Difference::Found(_), Difference::Found(how)) => Difference::Unrepeatable(how),
                (difference, _) => difference,
            }
        }
        (
            Product::Default { stdout, files },
            Product::Default {
                stdout: stdout_again,
                files: files_again,
            },
            Product::Default {
                stdout: printed,
                files: left,
            },
        ) => lost_file(files, files_again, left).map_or_else(
            || lost_line(stdout, stdout_again, printed, extent),
            Difference::Found,
        ),
        _ => Difference::Unknown("the runs recorded different kinds of result".into()),
    };
    match (second, difference) {
        (None, Difference::Found(_)) => Err(NeedsSecondControl),
        (_, difference) => Ok(difference),
    }
}

fn declared(wanted: &[Item], got: &[Item], tolerance: f64) -> Difference {
    let has = |items: &[Item], label: &str| items.iter().any(|item| item.label == label);
    if let Some(item) = wanted.iter().find(|item| !has(got, &item.label)) {
        return Difference::Found(format!("{} is missing", item.label));
    } else if let Some(item) = got.iter().find(|item| !has(wanted, &item.label)) {
        return Difference::Found(format!("{} is not in the control", item.label));
    }
    let mut differences = wanted.iter().zip(got).map(|(wanted, got)| {
        let label = &wanted.label;
        match (&wanted.content, &got.content) {
            (_, Content::Absent(why)) => Difference::Found(format!("{label} is missing: {why}")),
            (Content::Text(Output::Truncated), _) | (_, Content::Text(Output::Truncated)) => {
                too_much()
            }
            (wanted, got) if wanted == got => Difference::None,
            (Content::Text(Output::Lines(wanted)), Content::Text(Output::Lines(got))) => {
                match wanted
                    .iter()
                    .zip(got)
                    .find(|(wanted, got)| !agree(wanted, got, tolerance))
                {
                    Some((wanted, got)) => Difference::Found(format!(
                        "{label} has `{}` where the control has `{}`",
                        brief(got),
                        brief(wanted)
                    )),
                    None if wanted.len() == got.len() => Difference::None,
                    None => Difference::Found(format!(
                        "{label} has {} lines, and the control's has {}",
                        got.len(),
                        wanted.len()
                    )),
                }
            }
            (Content::Text(Output::Digest(_)), Content::Text(Output::Digest(_)))
                if tolerance > 0.0 =>
            {
                Difference::Unknown(format!(
                    "{label} is too long to compare with a tolerance: sum it up in `result.command`"
                ))
            }
            _ => Difference::Found(format!("{label} differs from the control's")),
        }
    });
    differences
        .find(|difference| *difference != Difference::None)
        .unwrap_or(Difference::None)
}

/// The same text, with numbers that are close enough. What is not a finite number must be equal.
fn agree(wanted: &str, got: &str, tolerance: f64) -> bool {
    static NUMBER: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eEdD][-+]?[0-9]+)?").expect("a valid pattern")
    });
    if wanted == got || tolerance == 0.0 {
        return wanted == got;
    }
    let words = |text| NUMBER.split(text).map(str::trim);
    // Fortran writes the exponent of a double with a D.
    let value = |text: &str| {
        text.replace(['d', 'D'], "e")
            .parse::<f64>()
            .unwrap_or(f64::NAN)
    };
    let close = |(a, b): (regex::Match, regex::Match)| {
        let (x, y) = (value(a.as_str()), value(b.as_str()));
        a.as_str() == b.as_str()
            || (x - y).is_finite() && (x - y).abs() <= tolerance * x.abs().max(y.abs())
    };
    words(wanted).eq(words(got))
        && NUMBER
            .find_iter(wanted)
            .zip(NUMBER.find_iter(got))
            .all(close)
}

type Sizes = BTreeMap<PathBuf, u64>;

fn lost_file(control: &Sizes, again: &Sizes, left: &Sizes) -> Option<String> {
    control.iter().find_map(|(path, &size)| {
        let size_again = *again.get(path)?;
        let least = if size == size_again {
            size
        } else {
            size.min(size_again).min(1)
        };
        match left.get(path) {
            None => Some(format!("the file {} is missing", path.display())),
            Some(&left) if left < least => Some(format!(
                "the file {} has {left} bytes, and the control's has {size}",
                path.display()
            )),
            Some(_) => None,
        }
    })
}

fn lost_line(control: &Output, again: &Output, printed: &Output, extent: Extent) -> Difference {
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
    let last = control
        .iter()
        .rposition(|line| !line.is_empty())
        .unwrap_or(0);
    let wanted = match extent {
        Extent::Whole => &control[..],
        Extent::LastLine => &control[last..],
    };
    // Where the controls agree on a line, it must be there as often. Where they agree only on its
    // words, as with a time, some line with those words must.
    let words = |line: &str| likeness(line, "").replace(['-', '+'], "");
    let exact = first_lost(wanted, again, printed, str::to_owned, usize::MAX);
    match exact.or_else(|| first_lost(wanted, again, printed, words, 1)) {
        Some(line) => {
            let instead = printed
                .iter()
                .find(|other| words(other) == words(line) && !control.contains(other));
            let instead = instead
                .map(|other| format!("; it printed `{}`", brief(other)))
                .unwrap_or_default();
            Difference::Found(format!("the line `{}` is missing{instead}", brief(line)))
        }
        None => Difference::None,
    }
}

fn first_lost<'a>(
    wanted: &'a [String],
    again: &[String],
    printed: &[String],
    key: fn(&str) -> String,
    most: usize,
) -> Option<&'a String> {
    let tally = |lines: &[String]| {
        let mut tally = HashMap::new();
        lines
            .iter()
            .for_each(|line| *tally.entry(key(line)).or_insert(0) += 1);
        tally
    };
    let tallies = [wanted, again, printed].map(tally);
    wanted.iter().filter(|line| !line.is_empty()).find(|line| {
        let key = key(line);
        let [wanted, again, printed] = tallies
            .each_ref()
            .map(|tally| tally.get(&key).copied().unwrap_or(0));
        printed
            < if wanted == again {
                wanted.min(most)
            } else {
                again.min(1)
            }
    })
}

fn too_much() -> Difference {
    Difference::Unknown(
        "there is too much output to compare: say what matters with `result`".into(),
    )
}

fn brief(line: &str) -> String {
    shorten(line.trim(), 160)
}
