//! Writes a `result` from what healthy runs agree on.

use std::io;

use serde_json::Value;
use shakedown_evidence::{Declared, NEUTRAL_NAME, Run};

use crate::compare::tokens::{label, tokens};
use crate::compare::{declared, is_incidental};
use crate::wording::{CACHE, CLOCK, COST, RESULT, SETTING, TIME};

const TOLERANCE: f64 = 1e-5;
const MOST: usize = 8;
const TABLE: &str = r"^[-+\d\s.,e]*\d[-+\d\s.,e]*$";

/// In YAML, on one line. `None` if they agree on no value and no file.
pub fn suggest(controls: &[&Run]) -> io::Result<Option<String>> {
    let Some((first, others)) = controls.split_first() else {
        return Ok(None);
    };
    let (mut candidates, mut files) = (Vec::new(), Vec::new());
    for line in first.stdout.lines().take(10_000) {
        for pattern in patterns(&line?) {
            candidates.extend(
                (candidates.len() < 20 * MOST && !candidates.contains(&pattern)).then_some(pattern),
            );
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
    let lines = Vec::from_iter(candidates.into_iter().filter(is_steady).take(MOST));
    for (name, file) in &first.files {
        let agrees = |run: &&Run| {
            let other = run.files.get(name).map(|it| &it.content);
            other.is_some_and(|it| {
                declared::contents(&file.content, it, TOLERANCE).is_ok_and(|it| it.is_none())
            })
        };
        let is_work =
            file.content.size > 0 && !file.is_copy && !CACHE.is_in(name) && !name.starts_with('(');
        files.extend(
            (is_work && files.len() < 4 * MOST && others.iter().all(agrees)).then(|| name.clone()),
        );
    }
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
    Ok((!keys.is_empty()).then(|| format!("{{{}, tolerance: {TOLERANCE:e}}}", keys.join(", "))))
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
    }
    let mut from = 0;
    let numbers = all
        .iter()
        .enumerate()
        .filter(|(_, token)| token.number.is_some());
    let patterns = numbers.filter_map(|(place, token)| {
        let before =
            line[std::mem::replace(&mut from, token.at + token.text.len())..token.at].trim();
        let is_cost = [&CLOCK, &COST, &SETTING, &TIME]
            .iter()
            .any(|it| it.is_in(&label(&all, place)));
        let is_named = before.contains(char::is_alphabetic) && !before.contains(['$', '\x1b']);
        (is_named && !is_cost).then(|| format!(r"{}\s*([-+.\w]+)", regex::escape(before)))
    });
    patterns.collect()
}
