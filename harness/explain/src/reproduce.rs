//! The `--fault` that brings a cause about, with the options that the log's line gives away.

use regex::Regex;
use shakedown_faults::{Code, Family, Group, Timing};

use crate::Reproduction;
use crate::codes::cuda_error_in;

/// An option of a fault: patterns whose first group is its value, and a value to fall back on.
type Detail = (
    &'static str,
    &'static str,
    &'static [&'static str],
    Option<&'static str>,
);

const PATHS: &[&str] = &[
    r#"(?i)(?:directory|system|denied|file|open)\W{1,3}['"`‘\[]([^'"`’\]]+)['"`’\]]"#,
    r#"([^\s'"`‘:]+)['"’]?: (?:No such file|Read-only|Permission denied)"#,
    r#"(?:^|[\s'"`‘(\[=])(/[^\s'"`’:,)\]]+)"#,
];

const TOOLS: &[&str] = &[
    r"([\w.+-]+)['’]?: (?:command )?not found",
    r"(?:execve\(\)|env): ['‘]?(?:\S*/)?([\w.+-]+)",
    r"(?i)([\w.+-]+): command not found",
];

const LIBRARIES: &[&str] = &[r"(lib[\w+-]+)[\w.]*\.so[\d.]*'?: ", r"(lib[\w+-]+)\.so"];

#[rustfmt::skip]
const DETAILS: &[Detail] = &[
    ("read-only-dir", "path", PATHS, None),
    ("missing-file", "path", PATHS, Some("FILE")),
    ("missing-tool", "name", TOOLS, Some("TOOL")),
    ("library-version", "library", LIBRARIES, Some("LIBRARY")),
    ("cuda-error", "call", &[], Some("cuLaunchKernel")),
    ("syscall-error", "call", &[], Some("openat")),
    ("rank-count", "ranks", &[], Some("3")),
    ("rank-death", "rank", &[], Some("1")),
];

/// `given` are options that go with the sign. `None` for a cause that is no fault.
pub fn reproduction(
    cause: &str,
    given: &str,
    line: &str,
    code: Option<Code>,
) -> Option<Reproduction> {
    let definition = shakedown_faults::find(cause)?;
    let mut options: Vec<String> = Vec::new();
    options.extend((!given.is_empty()).then(|| given.into()));
    for (_, option, patterns, fallback) in DETAILS
        .iter()
        .filter(|(fault, option, ..)| *fault == cause && !given.contains(option))
    {
        let found = patterns
            .iter()
            .find_map(|pattern| first_group(pattern, line));
        let value = found
            .map(|text| scalar(&in_any_home(text)))
            .or(fallback.map(String::from));
        options.extend(value.map(|value| format!("{option}: {value}")));
    }
    if cause == "cuda-error" {
        let bare = code
            .filter(|code| code.family == Family::Cuda)
            .map(|code| code.number.into());
        options.extend(
            cuda_error_in(line)
                .or(bare)
                .map(|number| format!("code: {number}")),
        );
    }
    if definition.timing == Timing::Moment {
        options.push("when: {time: 5s}".into());
    }
    let fault = match &options[..] {
        [] => cause.into(),
        _ => format!("{cause}: {{{}}}", options.join(", ")),
    };
    Some(Reproduction {
        fault,
        ranks: (definition.group == Group::Mpi).then_some(2),
    })
}

fn first_group<'a>(pattern: &str, line: &'a str) -> Option<&'a str> {
    let pattern = Regex::new(pattern).expect("the patterns are tested");
    Some(pattern.captures(line)?.get(1)?.as_str())
}

/// A run has a home of its own.
fn in_any_home(path: &str) -> String {
    let below = first_group(r"^/(?:(?:home|users)/[^/]+|root)(/.*|)$", path);
    below.map_or_else(|| path.into(), |below| format!("~{below}"))
}

/// A YAML scalar that means this text, with no variable in it.
fn scalar(text: &str) -> String {
    let plain = text.starts_with(|first: char| first.is_ascii_alphabetic() || first == '/')
        && text
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "/._+-".contains(c))
        && !text.eq_ignore_ascii_case("null");
    if plain {
        return text.into();
    }
    serde_json::Value::from(text.replace(char::is_control, "?").replace('$', "$$")).to_string()
}
