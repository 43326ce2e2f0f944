//! Is a run's result the control's?

use std::collections::HashSet;
use std::sync::LazyLock;

use regex::Regex;

use super::lost_files::lost_file;
use super::lost_lines::lost_line;
use super::record::{Content, Item, Output, Product, Record};
use crate::text::shorten;

pub(super) static NUMBER: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eEdD][-+]?[0-9]+)?").expect("a valid pattern")
});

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
        ) => match lost_file(
            [files, files_again, left],
            extent,
            control.evidence.duration,
        ) {
            found @ Difference::Found(_) => found,
            otherwise => match lost_line(
                [stdout, stdout_again, printed],
                extent,
                control.evidence.duration,
            ) {
                Difference::None => otherwise,
                difference => difference,
            },
        },
        _ => Difference::Unknown("the runs recorded different kinds of result".into()),
    };
    match (second, difference) {
        (None, Difference::Found(_)) => Err(NeedsSecondControl),
        (_, difference) => Ok(difference),
    }
}

fn declared(wanted: &[Item], got: &[Item], tolerance: f64) -> Difference {
    if let Some(item) = first_not_among(wanted, got) {
        return Difference::Found(format!("{} is missing", item.label));
    } else if let Some(item) = first_not_among(got, wanted) {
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
                let [wanted, got] = [wanted, got].map(|text| text.split_terminator('\n'));
                let counts = [&wanted, &got].map(|lines| lines.clone().count());
                match wanted
                    .zip(got)
                    .find(|(wanted, got)| !agree(wanted, got, tolerance))
                {
                    Some((wanted, got)) => Difference::Found(format!(
                        "{label} has `{}` where the control has `{}`",
                        brief(got),
                        brief(wanted)
                    )),
                    None if counts[0] == counts[1] => Difference::None,
                    None => Difference::Found(format!(
                        "{label} has {} lines, and the control's has {}",
                        counts[1], counts[0]
                    )),
                }
            }
            (Content::Text(Output::Digest(_)), Content::Text(_)) if tolerance > 0.0 => {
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

fn first_not_among<'a>(items: &'a [Item], others: &[Item]) -> Option<&'a Item> {
    let labels: HashSet<_> = others.iter().map(|item| &item.label).collect();
    items.iter().find(|item| !labels.contains(&item.label))
}

/// The same text, with numbers that are close enough. What is not a finite number must be equal.
fn agree(wanted: &str, got: &str, tolerance: f64) -> bool {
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

pub(super) fn too_much() -> Difference {
    Difference::Unknown(
        "there is too much output to compare: say what matters with `result`".into(),
    )
}

pub(super) fn brief(line: &str) -> String {
    shorten(line.trim(), 160)
}
