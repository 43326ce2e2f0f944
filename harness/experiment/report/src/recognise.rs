//! Tells our own reports, which a new one may replace, from the user's files.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek};
use std::path::Path;

use regex::bytes::Regex;
use serde_json::Value;

/// How the JSON, a record, the JUnit report and the page begin.
const SIGNATURE: &str = r#"(?x-u) ^ (
    \{ \s* "version": \s* \d+, \s* ("generator": \s* "shakedown" | "format": \s* "shakedown-record")
  | <\?xml [^>]* > \s* <testsuites \s name="shakedown" \s
  | <!DOCTYPE \s html><html \s lang="en"><head> (<meta [^>]* >)* <title>shakedown: \s \d+ \s passed
)"#;
const LONGEST_SIGNATURE: u64 = 1024;

/// The first release's JSON names no generator, so each command's is known by its fields.
const UNSIGNED_START: &[u8] = b"{\n  \"version\": 1,\n";
#[rustfmt::skip]
const UNSIGNED: [&[&str]; 8] = [
    &["/scenarios/0/outcome", "/scenarios/0/replay", "/scenarios/0/unmet"],
    &["/scenarios/0/command", "/scenarios/0/faults", "/scenarios/0/file", "/scenarios/0/tags"],
    &["/code", "/signal", "/faults", "/gpu"],
    &["/finding", "/reproduce", "/dismissed", "/decoded"],
    &["/findings", "/header"],
    &["/errors", "/scenarios"],
    &["/faults/0/modelled", "/faults/0/not_modelled"],
    &["/checks/0/works", "/driver", "/faults"],
];
/// These are all the fields that the first release wrote at the top.
const UNSIGNED_FIELDS: &str = "candidates cause checks code decoded dismissed driver errors \
    evidence faults finding findings gpu header lines remedy reproduce scenarios signal summary \
    sweep truncated version";

/// Whether nothing of the user's is lost with this file: it is empty, or we wrote it.
pub fn is_replaceable(path: &Path) -> io::Result<bool> {
    let (mut file, mut start) = (File::open(path)?, Vec::new());
    (&file).take(LONGEST_SIGNATURE).read_to_end(&mut start)?;
    if start.is_empty()
        || Regex::new(SIGNATURE)
            .expect("a valid pattern")
            .is_match(&start)
    {
        return Ok(true);
    }
    file.rewind()?;
    Ok(start.starts_with(UNSIGNED_START)
        && serde_json::from_reader(BufReader::new(file))
            .is_ok_and(|json| is_unsigned_report(&json)))
}

fn is_unsigned_report(json: &Value) -> bool {
    let mut fields = json.as_object().into_iter().flat_map(|top| top.keys());
    fields.all(|field| UNSIGNED_FIELDS.split(' ').any(|known| known == field))
        && UNSIGNED
            .iter()
            .any(|shape| shape.iter().all(|field| json.pointer(field).is_some()))
}
