//! Compares what a scenario's `result` names.

use std::io;

use regex::Regex;
use shakedown_evidence::{Content, Declared, Run};

use super::tokens::{Token, tokens};
use crate::wording::brief;

type Lines<'a> = Box<dyn Iterator<Item = io::Result<String>> + 'a>;

/// The lines of standard output that match, or if the pattern has groups, only those.
pub fn selected<'a>(pattern: &str, run: &'a Run) -> io::Result<Lines<'a>> {
    let pattern = Regex::new(pattern).map_err(io::Error::other)?;
    let select = move |line: String| {
        let groups = pattern.captures(&line)?;
        let parts = Vec::from_iter(groups.iter().skip(1).flatten().map(|it| it.as_str()));
        Some(if parts.is_empty() {
            line.clone()
        } else {
            parts.join(" ")
        })
    };
    let lines = run
        .stdout
        .lines()
        .filter_map(move |line| line.map(&select).transpose());
    if run.trace.processes.iter().all(|it| it.rank.is_none()) {
        return Ok(Box::new(lines));
    }
    // Ranks print in any order.
    let mut sorted = lines.collect::<io::Result<Vec<_>>>()?;
    sorted.sort_unstable();
    Ok(Box::new(sorted.into_iter().map(Ok)))
}

/// How the run's result differs from the control's.
pub fn compare(result: &Declared, control: &Run, run: &Run) -> io::Result<Option<String>> {
    for pattern in &result.lines {
        if let Some(how) = lines(
            selected(pattern, control)?,
            selected(pattern, run)?,
            result.tolerance,
        )? {
            return Ok(Some(format!("the output that matches `{pattern}` {how}")));
        }
    }
    for (at, wanted) in control.declared.iter().enumerate() {
        let got = run.declared.get(at).filter(|got| got.label == wanted.label);
        let how = match (&wanted.content, got.map(|got| &got.content)) {
            (Ok(wanted), Some(Ok(got))) => contents(wanted, got, result.tolerance)?,
            (_, Some(Err(why))) => Some(format!("is missing: {why}")),
            _ => Some("is missing".into()),
        };
        if let Some(how) = how {
            return Ok(Some(format!("{} {how}", wanted.label)));
        }
    }
    let extra = run.declared.get(control.declared.len());
    Ok(extra.map(|item| format!("{} is not in the control", item.label)))
}

pub fn contents(wanted: &Content, got: &Content, tolerance: f64) -> io::Result<Option<String>> {
    match wanted == got {
        true => Ok(None),
        false if wanted.is_text()? => {
            lines(Box::new(wanted.lines()), Box::new(got.lines()), tolerance)
        }
        false => Ok(Some("differs from the control's".into())),
    }
}

fn lines(mut wanted: Lines, mut got: Lines, tolerance: f64) -> io::Result<Option<String>> {
    loop {
        return Ok(
            match (wanted.next().transpose()?, got.next().transpose()?) {
                (Some(wanted), Some(got)) if agree(&wanted, &got, tolerance) => continue,
                (Some(wanted), Some(got)) => Some(format!(
                    "has `{}` where the control has `{}`",
                    brief(&got),
                    brief(&wanted)
                )),
                (Some(wanted), None) => Some(format!("lacks `{}`", brief(&wanted))),
                (None, Some(got)) => {
                    Some(format!("has `{}`, which the control lacks", brief(&got)))
                }
                (None, None) => None,
            },
        );
    }
}

/// The same text, with numbers that are close enough. What is not a finite number must be equal.
fn agree(wanted: &str, got: &str, tolerance: f64) -> bool {
    let close = |(a, b): (Token, Token)| match a.number.zip(b.number).filter(|_| a.text != b.text) {
        Some((a, b)) => {
            let error = (a.value - b.value).abs();
            a.unit == b.unit
                && error.is_finite()
                && error <= tolerance * a.value.abs().max(b.value.abs())
        }
        None => a.text == b.text && wanted[a.at..].chars().next() == got[b.at..].chars().next(),
    };
    wanted == got
        || tolerance > 0.0
            && tokens(wanted).count() == tokens(got).count()
            && tokens(wanted).zip(tokens(got)).all(close)
}
