//! The `--fault` that brings a cause about, with the options that the log's line gives away.

use regex::Regex;
use shakedown_faults::{Code, Family, FromLog, Group, Timing};

use crate::Reproduction;
use crate::codes::cuda_error_in;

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
    let bare = code.filter(|code| code.family == Family::Cuda);
    let cuda_code = cuda_error_in(line).or(bare.map(|code| code.number.into()));
    for (option, from) in definition
        .reproduce
        .iter()
        .filter(|(option, _)| !given.contains(option))
    {
        let value = from.value(line, cuda_code).map(|value| match from {
            FromLog::Capture(..) => scalar(&in_any_home(&value)),
            FromLog::Fixed(_) | FromLog::CudaCode => value,
        });
        options.extend(value.map(|value| format!("{option}: {value}")));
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

/// Writes the user's home as `~`, because a run has a home of its own.
fn in_any_home(path: &str) -> String {
    let home = Regex::new(r"^/(?:(?:home|users)/[^/]+|root)(/|$)").expect("a valid pattern");
    home.replace(path, "~$1").into()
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
