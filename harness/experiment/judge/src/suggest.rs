//! Writes a `result` from what healthy runs agree on.

use std::io;

use serde_json::Value;
use shakedown_evidence::{Declared, NEUTRAL_NAME, Run};

use crate::compare::tokens::{label, tokens};
use crate::compare::{declared, is_incidental, is_work, shows_a_result};
use crate::wording::{FINDING, LOG, RESULT, TIME, Wording, is_measure};

const TOLERANCE: f64 = 1e-5;
const MOST: usize = 16;
const TABLE: &str = r"^[-+\d\s.,e]*\d[-+\d\s.,e]*$";

/// A date is the same in today's runs, and would match nothing tomorrow.
static DATE: Wording = Wording::new(concat!(
    r"(^|\D)20\d\d[-/_.]?[01]\d[-/_.]?[0-3]\d(\D|$)|\d\d?[-/.]\d\d?[-/.]20\d\d|\d:\d\d:\d\d",
    r"|\b(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.? +\d+(,? +20\d\d)?|\b[A-Z]{3,4} 20\d\d\b",
));

pub struct Suggestion {
    /// In YAML, on one line.
    pub result: String,
    /// It leaves out nothing that may be a result, so it can take the whole comparison's place.
    pub is_complete: bool,
}

/// `None` if the runs agree on no value and no file.
pub fn suggest(controls: &[&Run]) -> io::Result<Option<Suggestion>> {
    static ID: Wording = Wording::new(r"\b(p?id|process|seed|job|port|host|node)\b");
    let Some((first, others)) = controls.split_first() else {
        return Ok(None);
    };
    let mut candidates = Vec::new();
    for line in first.stdout.lines() {
        for pattern in patterns(&line?) {
            candidates.extend((!candidates.contains(&pattern)).then_some(pattern));
        }
        if candidates.len() > 10 * MOST {
            break;
        }
    }
    // A banner comes first, and results later.
    candidates.reverse();
    candidates.sort_by_key(|pattern| pattern != TABLE && !RESULT.is_in(pattern));
    let is_steady = |pattern: &String| {
        let result = Declared {
            lines: vec![pattern.clone()],
            tolerance: TOLERANCE,
            has_command: false,
        };
        others
            .iter()
            .all(|run| declared::compare(&result, first, run).is_ok_and(|it| it.is_none()))
    };
    let (mut lines, varying): (Vec<_>, Vec<_>) = candidates.into_iter().partition(is_steady);
    let (mut files, mut is_complete) = (Vec::new(), varying.iter().all(|it| ID.is_in(it)));
    for (name, file) in first
        .files
        .iter()
        .filter(|(name, file)| is_work(name, file))
    {
        let agrees = |run: &&Run| {
            let other = run.files.get(name).map(|it| &it.content);
            other.is_some_and(|it| {
                declared::contents(&file.content, it, TOLERANCE).is_ok_and(|it| it.is_none())
            })
        };
        match !name.starts_with('(') && !DATE.is_in(name) && others.iter().all(agrees) {
            true => files.push(name.clone()),
            false => is_complete = false,
        }
    }
    let logs = first.files.iter().filter(|(name, _)| LOG.is_in(name));
    let mut unread = logs.map(|(_, file)| &file.content).chain([&first.stderr]);
    is_complete &= lines.len() <= MOST && files.len() <= 2 * MOST && !unread.any(shows_a_result);
    lines.truncate(MOST);
    files.truncate(2 * MOST);
    let lists = [("lines", lines), ("files", files)]
        .into_iter()
        .filter(|(_, list)| !list.is_empty());
    let keys = Vec::from_iter(lists.map(|(key, list)| {
        let quoted = |text: &String| match text.contains(|c: char| c == '\'' || c.is_control()) {
            true => Value::from(&**text).to_string(),
            false => format!("'{text}'"),
        };
        format!(
            "{key}: [{}]",
            Vec::from_iter(list.iter().map(quoted)).join(", ")
        )
    }));
    let result = format!("{{{}, tolerance: {TOLERANCE:e}}}", keys.join(", "));
    Ok((!keys.is_empty()).then_some(Suggestion {
        result,
        is_complete,
    }))
}

/// For each number that may be a result, a pattern that finds it by the words before it.
fn patterns(line: &str) -> Vec<String> {
    let all = Vec::from_iter(tokens(line));
    if is_incidental(line) && all.iter().filter(|it| it.number.is_some()).count() < 2
        || line.contains(NEUTRAL_NAME)
    {
        return Vec::new();
    } else if all.first().is_some_and(|it| it.number.is_some())
        && !line.contains(|c: char| c.is_alphabetic() && c != 'e')
    {
        return vec![TABLE.into()];
    } else if !line.contains(|c: char| c.is_ascii_digit() || "$\x1b".contains(c))
        && FINDING.is_in(line)
    {
        return vec![regex::escape(line.trim())];
    }
    // The words before a number begin after any date.
    let mut from = DATE.end_in(line).unwrap_or(0);
    let start = from;
    let numbers = all
        .iter()
        .enumerate()
        .filter(|(_, token)| token.number.is_some() && token.at >= start);
    let patterns = numbers.filter_map(|(place, token)| {
        let before =
            line[std::mem::replace(&mut from, token.at + token.text.len())..token.at].trim();
        let label = label(&all, place);
        let is_cost = is_measure(&label) || TIME.is_in(&label);
        let is_named = before.contains(char::is_alphabetic) && !before.contains(['$', '\x1b']);
        (is_named && !is_cost).then(|| format!(r"{}\s*([-+.\w]+)", regex::escape(before)))
    });
    patterns.collect()
}
