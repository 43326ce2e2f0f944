//! The JSON report.

use serde::Serialize;

use crate::secrets::Secrets;
use crate::text::{defuse, is_unprintable};

/// Fields may be added within a version; none is removed or changes its meaning.
const VERSION: u32 = 1;

/// A JSON document: the format's version, then the fields of `body`.
pub fn document(body: impl Serialize) -> String {
    #[derive(Serialize)]
    struct Document<T> {
        version: u32,
        /// Marks the file as one that a later report may replace.
        generator: &'static str,
        #[serde(flatten)]
        body: T,
    }
    let mut body = serde_json::to_value(body).expect("reports hold only text, numbers and lists");
    Secrets::of_the_caller().json(&mut body);
    let text = serde_json::to_string_pretty(&Document {
        version: VERSION,
        generator: "shakedown",
        body,
    });
    safe_to_print(&text.expect("a JSON value can be written")) + "\n"
}

/// The same values, with escapes for what a terminal or a CI log would obey.
fn safe_to_print(json: &str) -> String {
    let mut safe = String::with_capacity(json.len());
    for c in json.chars() {
        if c != '\n' && is_unprintable(c) {
            safe += &format!(r"\u{:04x}", u32::from(c));
        } else {
            safe.push(c);
        }
    }
    defuse(&safe, r"\u005b")
}
