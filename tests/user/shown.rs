//! Compares the output that a page shows with the real one.

use regex::Regex;
use serde_json::Value;

const ANYTHING: &str = "…";

/// `…` stands for any text. Times, addresses and the names of runs' folders may differ.
pub fn text_matches(shown: &str, real: &str) -> bool {
    let varying = Regex::new(r"(?m)0x[0-9a-f]+|\b[0-9.]+ m?s\b|/\S*/run\w{8}\b").unwrap();
    let steady = |text: &str| {
        let lines: Vec<_> = text.trim_end().lines().map(str::trim_end).collect();
        varying.replace_all(&lines.join("\n"), "~").into_owned()
    };
    let parts: Vec<_> = steady(shown).split(ANYTHING).map(regex::escape).collect();
    let pattern = Regex::new(&format!("(?s)^{}$", parts.join(".*"))).unwrap();
    pattern.is_match(&steady(real))
}

/// Each field that is shown must be there, with a value of the same type. `null` has any type.
pub fn json_fits(shown: &Value, real: &Value) -> bool {
    match (shown, real) {
        (Value::Object(shown), Value::Object(real)) => shown
            .iter()
            .all(|(key, shown)| real.get(key).is_some_and(|real| json_fits(shown, real))),
        (Value::Array(shown), Value::Array(real)) => shown
            .iter()
            .all(|shown| real.iter().any(|real| json_fits(shown, real))),
        (Value::Null, _) => true,
        _ => std::mem::discriminant(shown) == std::mem::discriminant(real),
    }
}
