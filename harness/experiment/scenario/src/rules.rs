//! What a scenario must not say, though each of its values can be read.

use std::num::NonZeroU32;
use std::path::Path;

use shakedown_evidence::Outcome;

use crate::FaultEntry;
use crate::format::{Devices, Expect, Requirement, Spec};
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

/// Catches slips that would otherwise be read as something else, or get an unhelpful message.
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

/// The rules that no single value can break. `spec` is what was read from `document`.
pub fn check(spec: &Spec, document: &Node, dir: &Path) -> Result<(), Problem> {
    let blame =
        |keys: &[&str], message: &str| Err(Problem::new(message).at(document.place_of(keys)));
    let expect = &spec.expect;
    if let Some(outcome) = expect.outcome.iter().find(|it| !it.is_verdict()) {
        let message = format!("`{outcome}` cannot be expected: it says nothing about the program");
        return blame(&["expect", "outcome"], &message);
    }
    let ends_by_signal = |outcome: &Outcome| matches!(outcome, Outcome::Crash | Outcome::Killed);
    if expect.signal.is_some() && !expect.outcomes().iter().any(ends_by_signal) {
        let message = "`signal` needs the outcome `crash` or `killed`";
        return blame(&["expect", "signal"], message);
    }
    if let Some(known) = spec.known.filter(|it| !it.is_verdict()) {
        let message = format!("`{known}` cannot be known: it says nothing about the program");
        return blame(&["known"], &message);
    }
    if let Some(known) = spec.known.filter(|it| expect.outcomes().contains(it)) {
        let message = format!("`{known}` is expected, so it is no known failure");
        return blame(&["known"], &message);
    }
    let mut texts = expect.message.iter().chain(&expect.absent);
    if texts.any(|text| text.as_str().trim().is_empty()) {
        return blame(&["expect"], "an empty text is in every message");
    }
    if expect.matches.iter().any(|pattern| pattern.0.is_match("")) {
        let message = "a pattern that matches an empty line proves nothing";
        return blame(&["expect", "matches"], message);
    }
    if spec.timeout.as_ref().is_some_and(|it| it.0.is_zero()) {
        return blame(&["timeout"], "no run fits in a timeout of 0");
    }
    if let Some(start) = spec.dir.as_ref().filter(|it| !dir.join(it).is_dir()) {
        let message = format!("there is no folder `{start}` in {}", dir.display());
        return blame(&["dir"], &message);
    }
    // An input may come with what the scenario requires, or be named by a variable.
    let is_absent = |from: &&str| !from.contains(['$', '~']) && !dir.join(from).exists();
    let absent = spec.files.iter().map(|it| it.from.as_str()).find(is_absent);
    if let Some(absent) = absent.filter(|_| spec.requires.is_empty()) {
        let message = format!("there is no `{absent}` in {}", dir.display());
        return blame(&["files"], &message);
    }
    let is_bad_name = |name: &&String| name.is_empty() || name.contains(['=', '\0']);
    if let Some(name) = spec.env.keys().find(is_bad_name) {
        let message = format!("`{name}` cannot be the name of a variable");
        return blame(&["env"], &message);
    }
    if spec.name.as_ref().is_some_and(|it| it.trim().is_empty()) {
        return blame(&["name"], "the name is empty");
    }
    let is_empty = |it: &Requirement| it.program.is_none() && it.gpu.is_none() && it.run.is_none();
    if spec.requires.iter().any(is_empty) {
        let message = "a requirement needs `program`, `gpu` or `run`";
        return blame(&["requires"], message);
    }
    check_devices(&spec.devices).map_err(|it| it.at(document.place_of(&["devices", "count"])))?;
    if let Some(result) = &spec.result {
        if result.lines.is_empty() && result.files.is_empty() && result.command.is_none() {
            return blame(&["result"], "`result` needs `lines`, `files` or `command`");
        } else if !(0.0..1.0).contains(&result.tolerance) {
            let message = "a relative tolerance is at least 0 and less than 1";
            return blame(&["result", "tolerance"], message);
        }
    }
    check_ranks(spec.ranks, &spec.faults, document)
}

pub fn check_ranks(
    ranks: Option<NonZeroU32>,
    faults: &[FaultEntry],
    document: &Node,
) -> Result<(), Problem> {
    let blame = |key, message: String| Err(Problem::new(message).at(document.place_of(&[key])));
    let named = faults.iter().flat_map(|it| &it.0.schedule().ranks);
    match (ranks.map(u32::from), named.flatten().max()) {
        (Some(ranks), _) if ranks > MAX_RANKS => {
            blame("ranks", format!("past the limit of {MAX_RANKS} ranks"))
        }
        (Some(ranks), Some(&rank)) if rank >= ranks => blame(
            "faults",
            format!("there is no rank {rank}: the {ranks} ranks count from 0"),
        ),
        _ => Ok(()),
    }
}

pub fn check_devices(devices: &Devices) -> Result<(), Problem> {
    let too_many = || Problem::new(format!("past the limit of {MAX_DEVICES} devices"));
    (devices.count() <= MAX_DEVICES)
        .then_some(())
        .ok_or_else(too_many)
}
