//! Mistakes in an option's value.

use crate::directive::{Directive, Given};
use crate::finding::{Mistake, Rule};
use crate::grammar;
use crate::options::{Spec, Takes};

const SIZES: [&str; 4] = ["mem", "mem-per-cpu", "mem-per-gpu", "tmp"];
const TIMES: [&str; 2] = ["time", "time-min"];
const PATHS: [&str; 4] = ["output", "error", "input", "chdir"];

pub fn check(directive: &Directive, given: &Given) -> Option<Mistake> {
    let name = given.spec.name;
    let value = match (given.spec.takes, given.value.as_deref()) {
        (Takes::Value, None) => return Some(missing(name)),
        (Takes::Value, Some(value)) if value.starts_with("--") && name != "wrap" => {
            return Some(missing(name));
        }
        (Takes::Nothing, Some(_)) => {
            let fix = directive.with(given.span.clone(), &format!("--{name}"));
            return Some(Rule::BadValue.broken(format!("`--{name}` takes no value"), fix));
        }
        (_, value) => value?,
    };
    if name != "wrap" && has_expansion(value) || PATHS.contains(&name) && value.starts_with('~') {
        let mistake = unexpanded(given.spec, value);
        let meant = as_file_pattern(value).filter(|_| matches!(name, "output" | "error"));
        return Some(Mistake {
            fix: meant.map(|meant| directive.with_value(given, &meant)),
            ..mistake
        });
    }
    let grammar = grammar::of(name).filter(|it| !it.takes(value))?;
    let (rule, meant) = match name {
        _ if SIZES.contains(&name) => (Rule::BadMemory, size_meant(value)),
        _ if TIMES.contains(&name) => (Rule::BadTime, time_meant(value)),
        "array" => (Rule::BadValue, Some(value.replacen(':', "-", 1))),
        "signal" => (
            Rule::BadValue,
            value.rsplit_once(':').map(|(a, b)| format!("{a}@{b}")),
        ),
        "gres" => (Rule::BadValue, gpus_meant(value)),
        _ => {
            let meant = value.trim_end_matches([',', ';']).trim_end_matches(".0");
            (Rule::BadValue, Some(meant.into()))
        }
    };
    let fix = meant.filter(|it| grammar.takes(it));
    Some(rule.broken(
        format!("`--{name}` takes {}, not `{value}`", grammar.wanted),
        fix.map(|it| directive.with_value(given, &it)),
    ))
}

fn gpus_meant(value: &str) -> Option<String> {
    let value = value.to_lowercase();
    let count = value
        .strip_prefix("gpu")?
        .trim_start_matches(['s', ':', '=']);
    Some(format!("gpu:{}", count.parse::<u32>().ok()?))
}

fn missing(name: &str) -> Mistake {
    Rule::MissingValue.broken(
        format!("`--{name}` has no value, so it takes the next option for one"),
        None,
    )
}

fn has_expansion(value: &str) -> bool {
    let begins_name =
        |rest: &str| rest.starts_with(|c: char| c.is_alphanumeric() || "_{(".contains(c));
    value.contains('`') || value.split('$').skip(1).any(begins_name)
}

pub fn unexpanded(spec: Spec, value: &str) -> Mistake {
    let name = spec.name;
    let message = format!(
        "no shell reads a directive, so `{value}` stays as it is; write the value out, or give \
         `--{name}` on sbatch's command line"
    );
    Rule::VariableInDirective.broken(message, None)
}

/// The same file name with Slurm's own placeholders, if they cover all of its variables.
fn as_file_pattern(value: &str) -> Option<String> {
    const PLACEHOLDERS: [(&str, &str); 6] = [
        ("SLURM_ARRAY_JOB_ID", "%A"),
        ("SLURM_ARRAY_TASK_ID", "%a"),
        ("SLURM_JOB_NAME", "%x"),
        ("SLURM_JOB_ID", "%j"),
        ("SLURM_JOBID", "%j"),
        ("USER", "%u"),
    ];
    let pattern = PLACEHOLDERS
        .iter()
        .fold(value.to_owned(), |text, (name, placeholder)| {
            text.replace(&format!("${{{name}}}"), placeholder)
                .replace(&format!("${name}"), placeholder)
        });
    (!has_expansion(&pattern) && !pattern.starts_with('~')).then_some(pattern)
}

/// `1.5G` is 1.5 and `g`.
fn split_unit(text: &str) -> Option<(f64, String)> {
    let end = text
        .find(|c: char| !c.is_ascii_digit() && c != '.' && c != ',')
        .unwrap_or(text.len());
    let number = text[..end].parse().ok().filter(|number| *number < 1e9)?;
    Some((number, text[end..].trim().to_lowercase()))
}

fn size_meant(value: &str) -> Option<String> {
    let (number, unit) = split_unit(value)?;
    let megabytes = match unit.trim_end_matches('b').trim_end_matches('i') {
        "" if unit.is_empty() => number,
        "k" => number / 1024.0,
        "m" | "mo" => number,
        "g" | "go" | "gig" | "gigs" => number * 1024.0,
        "t" => number * 1024.0 * 1024.0,
        _ => return None,
    };
    Some(match megabytes.ceil() as u64 {
        whole if whole % 1024 == 0 => format!("{}G", whole / 1024),
        megabytes => format!("{megabytes}M"),
    })
}

fn time_meant(value: &str) -> Option<String> {
    if let Some((days, clock)) = value
        .split_once(':')
        .filter(|(_, clock)| clock.matches(':').count() == 2)
    {
        return Some(format!("{days}-{clock}"));
    }
    let mut seconds = 0.0;
    let mut rest = value;
    while !rest.is_empty() {
        let unit = rest.find(char::is_alphabetic)?;
        let end = rest[unit..]
            .find(|c: char| !c.is_alphabetic())
            .map_or(rest.len(), |end| unit + end);
        let (number, unit) = split_unit(&rest[..end])?;
        seconds += number * seconds_in(&unit)?;
        rest = &rest[end..];
    }
    let seconds = Some(seconds.ceil() as u64).filter(|&seconds| seconds > 0)?;
    let clock = format!(
        "{:02}:{:02}:{:02}",
        seconds / 3600 % 24,
        seconds / 60 % 60,
        seconds % 60
    );
    Some(match seconds / 86_400 {
        0 => clock,
        days => format!("{days}-{clock}"),
    })
}

fn seconds_in(unit: &str) -> Option<f64> {
    match unit {
        "s" | "sec" | "secs" | "seconds" => Some(1.0),
        "m" | "min" | "mins" | "minute" | "minutes" => Some(60.0),
        "h" | "hr" | "hrs" | "hour" | "hours" => Some(3600.0),
        "d" | "day" | "days" => Some(86_400.0),
        _ => None,
    }
}

/// Whether a word is a unit that could follow this option's number.
pub fn is_unit_of(spec: Spec, word: &str) -> bool {
    let is_size_unit =
        word.starts_with(char::is_alphabetic) && size_meant(&format!("1{word}")).is_some();
    SIZES.contains(&spec.name) && is_size_unit
        || TIMES.contains(&spec.name) && seconds_in(&word.to_lowercase()).is_some()
}
