//! What a scenario must not say, though each of its values can be read.

use std::path::Path;

use shakedown_evidence::Outcome;

use crate::Spec;
use crate::format::{Expect, Requirement};
use crate::yaml::{self, Node, Problem, Value, Verbatim};

const MAX_DEVICES: u32 = 64;
const MAX_RANKS: u32 = 1_000_000;

/// Lists of names, as opposed to lists of commands or messages, in which a comma is common.
const LISTS_OF_NAMES: [&str; 9] = [
    "exit-ok",
    "faults",
    "files",
    "logs",
    "raises",
    "requires",
    "tags",
    "under-test",
    "writable",
];

/// Optional checks, which a comment in place of the value would turn off unnoticed.
const CHECKS: [&[&str]; 7] = [
    &["expect"],
    &["expect", "resume"],
    &["expect", "signal"],
    &["expect", "then"],
    &["expect", "within"],
    &["result"],
    &["result", "command"],
];

/// Slips that would otherwise be read as something else, or get a message that is of no help.
pub fn check_form(document: &Node) -> Result<(), Problem> {
    let variables = document.get("matrix").map_or(&[][..], Node::entries);
    let outcome = document
        .get("expect")
        .map(|all| all.get("outcome").unwrap_or(all));
    let lists = LISTS_OF_NAMES.iter().filter_map(|key| document.get(key));
    for list in lists
        .chain(outcome)
        .chain(variables.iter().map(|(_, values)| values))
    {
        if let Some(text) = list.text().filter(|text| text.contains(", ")) {
            return Err(
                Problem::new(format!("`{text}` may be one value or several"))
                    .help(format!(
                        "write `[{text}]` for several, or `['{text}']` for one"
                    ))
                    .at(list.place),
            );
        }
    }
    for keys in CHECKS {
        let node = keys.iter().try_fold(document, |node, key| node.get(key));
        if node.is_some_and(|node| node.value == Value::Null(String::new())) {
            return Err(Problem::new(format!("`{}` has no value", keys.join(".")))
                .help("give it one, or remove it")
                .at(document.place_of(keys)));
        }
    }
    for (key, value) in document.entries() {
        let name = key.text().unwrap_or_default();
        if yaml::read::<Expect>(&Node::map([(name, value.clone())]), &Verbatim).is_ok() {
            return Err(Problem::new(format!("unknown key `{name}`"))
                .help("indent it below `expect:`")
                .at(key.place));
        }
    }
    Ok(())
}

/// The rules that no single value can break. An error comes with the keys to blame.
pub fn check(spec: &Spec, dir: &Path) -> Result<(), (&'static [&'static str], Problem)> {
    let fail = |keys, message: String| Err((keys, Problem::new(message)));
    if let Some(outcome) = spec
        .expect
        .outcome
        .iter()
        .find(|outcome| !outcome.is_verdict())
    {
        return fail(
            &["expect", "outcome"][..],
            format!("`{outcome}` cannot be expected: it says nothing about the program"),
        );
    }
    let ends_by_signal = |outcome: &Outcome| matches!(outcome, Outcome::Crash | Outcome::Killed);
    if spec.expect.signal.is_some() && !spec.expect.outcomes().iter().any(ends_by_signal) {
        return fail(
            &["expect", "signal"],
            "`signal` needs the outcome `crash` or `killed`".into(),
        );
    }
    match spec.known {
        Some(known) if !known.is_verdict() => {
            return fail(
                &["known"],
                format!("`{known}` cannot be known: it says nothing about the program"),
            );
        }
        Some(known) if spec.expect.outcomes().contains(&known) => {
            return fail(
                &["known"],
                format!("`{known}` is expected, so it is no known failure"),
            );
        }
        _ => {}
    }
    if spec
        .expect
        .message
        .iter()
        .chain(&spec.expect.absent)
        .any(|text| text.as_str().trim().is_empty())
    {
        return fail(&["expect"], "an empty text is in every message".into());
    }
    if spec
        .expect
        .matches
        .iter()
        .any(|pattern| pattern.0.is_match(""))
    {
        return fail(
            &["expect", "matches"],
            "a pattern that matches an empty line proves nothing".into(),
        );
    }
    if spec
        .timeout
        .as_ref()
        .is_some_and(|timeout| timeout.0.is_zero())
    {
        return fail(&["timeout"], "no run fits in a timeout of 0".into());
    }
    if let Some(start) = spec.dir.as_ref().filter(|it| !dir.join(it).is_dir()) {
        return fail(
            &["dir"],
            format!("there is no folder `{start}` in {}", dir.display()),
        );
    }
    // An input may come with what the scenario requires, or be named by a variable.
    let inputs = spec
        .files
        .iter()
        .map(|input| input.from.as_str())
        .filter(|_| spec.requires.is_empty());
    if let Some(absent) = inputs
        .filter(|from| !from.contains(['$', '~']))
        .find(|from| !dir.join(from).exists())
    {
        return fail(
            &["files"],
            format!("there is no `{absent}` in {}", dir.display()),
        );
    }
    if let Some(name) = spec
        .env
        .keys()
        .find(|name| name.is_empty() || name.contains(['=', '\0']))
    {
        return fail(
            &["env"],
            format!("`{name}` cannot be the name of a variable"),
        );
    }
    if spec
        .name
        .as_ref()
        .is_some_and(|name| name.trim().is_empty())
    {
        return fail(&["name"], "the name is empty".into());
    }
    let is_empty =
        |need: &Requirement| need.program.is_none() && need.gpu.is_none() && need.run.is_none();
    if spec.requires.iter().any(is_empty) {
        return fail(
            &["requires"],
            "a requirement needs `program`, `gpu` or `run`".into(),
        );
    }
    if spec.ranks.is_some_and(|ranks| ranks.get() > MAX_RANKS) {
        return fail(&["ranks"], format!("past the limit of {MAX_RANKS} ranks"));
    }
    if spec.devices.count() > MAX_DEVICES {
        return fail(
            &["devices", "count"],
            format!("past the limit of {MAX_DEVICES} devices"),
        );
    }
    if let Some(result) = &spec.result {
        if result.lines.is_empty() && result.files.is_empty() && result.command.is_none() {
            return fail(
                &["result"],
                "`result` needs `lines`, `files` or `command`".into(),
            );
        } else if !(0.0..1.0).contains(&result.tolerance) {
            return fail(
                &["result", "tolerance"],
                "a relative tolerance is at least 0 and less than 1".into(),
            );
        }
    }
    let named = spec
        .faults
        .iter()
        .flat_map(|entry| entry.0.schedule().ranks.iter().flatten());
    match (named.max(), spec.ranks) {
        (Some(&rank), Some(ranks)) if rank >= ranks.get() => fail(
            &["faults"],
            format!("there is no rank {rank}: the {ranks} ranks count from 0"),
        ),
        _ => Ok(()),
    }
}
