//! Mistakes in an option's value.

use crate::directive::{Directive, Given};
use crate::finding::{Mistake, Rule};
use crate::options::{Spec, Takes};

const SIZES: [&str; 4] = ["mem", "mem-per-cpu", "mem-per-gpu", "tmp"];
const TIMES: [&str; 2] = ["time", "time-min"];
const PATHS: [&str; 4] = ["output", "error", "input", "chdir"];
const COUNTS: [&str; 6] = [
    "ntasks",
    "cpus-per-task",
    "ntasks-per-node",
    "tasks-per-node",
    "cpus-per-gpu",
    "nodes",
];
const MAIL_TYPES: &str = "NONE BEGIN END FAIL REQUEUE ALL INVALID_DEPEND STAGE_OUT TIME_LIMIT \
    TIME_LIMIT_90 TIME_LIMIT_80 TIME_LIMIT_50 ARRAY_TASKS";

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
    let wrong = |rule: Rule, wanted: &str, meant: Option<String>| {
        let fix = meant.map(|meant| directive.with_value(given, &meant));
        Some(rule.broken(format!("`--{name}` takes {wanted}, not `{value}`"), fix))
    };
    if name != "wrap" && has_expansion(value) || PATHS.contains(&name) && value.starts_with('~') {
        let mistake = unexpanded(given.spec, value);
        let meant = as_file_pattern(value).filter(|_| matches!(name, "output" | "error"));
        Some(Mistake {
            fix: meant.map(|meant| directive.with_value(given, &meant)),
            ..mistake
        })
    } else if SIZES.contains(&name) && !is_size(value) {
        wrong(
            Rule::BadMemory,
            "a whole number with K, M, G or T",
            size_meant(value),
        )
    } else if TIMES.contains(&name) && !is_time(value) {
        wrong(
            Rule::BadTime,
            "minutes, HH:MM:SS or D-HH:MM:SS",
            time_meant(value),
        )
    } else if COUNTS.contains(&name) && !is_count(name, value) {
        let meant = value.trim_end_matches([',', ';']).trim_end_matches(".0");
        wrong(
            Rule::BadValue,
            "a whole number",
            is_count(name, meant).then(|| meant.into()),
        )
    } else if name == "mail-type" && !value.split(',').all(is_mail_type) {
        wrong(Rule::BadValue, "BEGIN, END, FAIL, ALL and the like", None)
    } else {
        None
    }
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

fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

fn is_count(name: &str, value: &str) -> bool {
    let is_number = |text: &str| is_digits(text.trim_end_matches(['k', 'K']));
    match name {
        "nodes" => value.split(['-', ',', ':']).all(is_number),
        _ => is_number(value),
    }
}

fn is_mail_type(word: &str) -> bool {
    word.is_empty()
        || MAIL_TYPES
            .split(' ')
            .any(|known| known.eq_ignore_ascii_case(word))
}

/// `1.5G` is 1.5 and `g`.
fn split_unit(text: &str) -> Option<(f64, String)> {
    let end = text
        .find(|c: char| !c.is_ascii_digit() && c != '.' && c != ',')
        .unwrap_or(text.len());
    let number = text[..end].parse().ok().filter(|number| *number < 1e9)?;
    Some((number, text[end..].trim().to_lowercase()))
}

fn is_size(value: &str) -> bool {
    let unit = value.trim_start_matches(|c: char| c.is_ascii_digit());
    let known = ["", "k", "m", "g", "t", "kb", "mb", "gb", "tb"];
    unit.len() < value.len() && known.contains(&unit.to_lowercase().as_str())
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

fn is_time(value: &str) -> bool {
    let clock = match value.split_once('-') {
        Some((days, clock)) if is_digits(days) => {
            if clock.is_empty() {
                "0"
            } else {
                clock
            }
        }
        _ => value,
    };
    matches!(
        value.to_lowercase().as_str(),
        "-1" | "infinite" | "unlimited"
    ) || clock.split(':').count() <= 3 && clock.split(':').all(is_digits)
}

fn time_meant(value: &str) -> Option<String> {
    if let Some((days, clock)) = value
        .split_once(':')
        .filter(|(_, clock)| clock.matches(':').count() == 2)
    {
        return Some(format!("{days}-{clock}")).filter(|time| is_time(time));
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
