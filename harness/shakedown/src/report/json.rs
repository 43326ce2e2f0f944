//! The JSON report.

use serde::Serialize;

use super::Report;

/// Fields may be added within a version; none is removed or changes its meaning.
const VERSION: u32 = 1;

/// A JSON document: the format's version, then the fields of `body`.
pub fn document(body: impl Serialize) -> String {
    #[derive(Serialize)]
    struct Document<T> {
        version: u32,
        #[serde(flatten)]
        body: T,
    }
    let text = serde_json::to_string_pretty(&Document {
        version: VERSION,
        body,
    });
    text.expect("reports hold only text, numbers and lists") + "\n"
}

pub fn render(reports: &[Report]) -> String {
    #[derive(Serialize)]
    struct Body<'a> {
        scenarios: &'a [Report],
    }
    document(Body { scenarios: reports })
}
