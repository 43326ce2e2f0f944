//! Times in a line of output, such as `0.01 s`, `took 3` and `12:00:01.250`.

use std::borrow::Cow;
use std::sync::LazyLock;
use std::time::Duration;

use regex::{Captures, Regex};

static TIME: LazyLock<Regex> = LazyLock::new(|| {
    let number = r"[0-9][0-9.]*(?:e[-+]?[0-9]+)?";
    let with_unit = format!(r"(?<amount>{number}) ?(?<prefix>[nmu]?)s(?:ecs?|econds?)?\b");
    // Among a log's many stamps, two controls share some milliseconds by chance.
    let stamp = r"[0-9]{1,2}:[0-9]{2}:[0-9]{2}[.,][0-9]+";
    let named = format!(r#"\b(?:elapsed(?:_[a-z]+)?|took)["' :=]*{number}"#);
    let pattern = format!("(?i-u){stamp}|{with_unit}|{named}");
    Regex::new(&pattern).expect("a valid pattern")
});

pub struct Time<'a>(Captures<'a>);

impl<'a> Time<'a> {
    pub fn text(&self) -> &'a str {
        self.0.get(0).map_or("", |whole| whole.as_str())
    }

    /// Never true of one with no unit.
    pub fn exceeds(&self, limit: Duration) -> bool {
        let part = |name| self.0.name(name).map_or("", |part| part.as_str());
        let unit = match &*part("prefix").to_lowercase() {
            "n" => 1e-9,
            "u" => 1e-6,
            "m" => 1e-3,
            _ => 1.0,
        };
        part("amount")
            .parse()
            .is_ok_and(|amount: f64| amount * unit > limit.as_secs_f64())
    }
}

pub fn find(line: &str) -> impl Iterator<Item = Time<'_>> {
    TIME.captures_iter(line).map(Time)
}

/// The line with the same mark in place of each.
pub fn mask(line: &str) -> Cow<'_, str> {
    TIME.replace_all(line, "T")
}
