//! Workflow commands that mark a scenario's line: an error if it failed, a warning if unsupported.

use std::collections::HashSet;
use std::path::Path;

use crate::audit::severity;
use crate::scenario::line_of;
use crate::text::{printable, shorten};
use crate::{Report, Status, terminal};

/// The runner keeps this many of each kind from a step.
const MOST: usize = 10;
/// The runner cuts a message at 4,096 UTF-16 units.
const LONGEST_MESSAGE: usize = 4000;

/// GitHub finds a file by its path from the `checkout`.
pub fn annotations(reports: &[Report], checkout: &Path) -> String {
    let mut worst_first: Vec<_> = reports.iter().collect();
    worst_first.sort_by_key(|report| severity(report));
    let mut commands = String::new();
    for (status, kind) in [
        (Status::Failed, "error"),
        (Status::Unsupported, "warning"),
        (Status::Unverified, "warning"),
    ] {
        // With `--repeat`, one for each scenario is enough.
        let mut seen = HashSet::new();
        let chosen = worst_first.iter().filter(|report| {
            report.status() == status && seen.insert((&report.file, &report.name))
        });
        commands.extend(
            chosen
                .take(MOST)
                .map(|report| command(kind, report, checkout)),
        );
    }
    commands
}

fn command(kind: &str, report: &Report, checkout: &Path) -> String {
    let title = format!("{}: {}", report.outcome, shorten(&report.name, 200));
    let mut properties = vec![("title", printable(&title))];
    if let Some(file) = report.file.as_ref().map(Path::new)
        && let Some(path) = within(checkout, file)
    {
        properties.push(("file", printable(&path)));
        properties.extend(line_of(file, report.place).map(|line| ("line", line.to_string())));
    }
    let properties: Vec<_> = properties
        .iter()
        .map(|(name, value)| format!("{name}={}", escape_property(value)))
        .collect();
    let message = shorten(&terminal::gist(report), LONGEST_MESSAGE);
    format!(
        "::{kind} {}::{}\n",
        properties.join(","),
        escape_data(&message)
    )
}

fn within(checkout: &Path, file: &Path) -> Option<String> {
    let file = file.canonicalize().ok()?;
    let below = file.strip_prefix(checkout.canonicalize().ok()?).ok()?;
    below.to_str().map(String::from)
}

fn escape_data(text: &str) -> String {
    text.replace('%', "%25")
        .replace('\r', "%0D")
        .replace('\n', "%0A")
}

fn escape_property(text: &str) -> String {
    escape_data(text).replace(':', "%3A").replace(',', "%2C")
}
