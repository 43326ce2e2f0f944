//! Asks the cluster itself about partitions, limits and accounts.

use std::io::{self, Write};
use std::process::{Command, Stdio};

use crate::finding::{Report, Rule};

/// Words of a refusal, and the options that it is then about.
const SUBJECTS: [(&str, &[&str]); 8] = [
    ("account", &["account"]),
    ("qos", &["qos"]),
    ("time limit", &["time"]),
    ("memory", &["mem", "mem-per-cpu", "mem-per-gpu"]),
    ("feature", &["constraint"]),
    ("partition", &["partition"]),
    ("node count", &["nodes"]),
    ("", &["gres", "gpus", "gpus-per-node", "ntasks", "nodes"]),
];

/// These say nothing of the script.
const NO_ANSWER: [&str; 4] = [
    "unable to contact",
    "configuration source",
    "configuration file",
    "socket timed out",
];

/// Adds the verdict of `sbatch --test-only`, which submits nothing, to the script's report.
pub fn ask_sbatch(script: &[u8], report: &mut Report) -> io::Result<()> {
    let mut sbatch = Command::new("sbatch")
        .arg("--test-only")
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::piped())
        .spawn()?;
    // If it ends without reading, its message says why.
    let _ = sbatch.stdin.take().map(|mut input| input.write_all(script));
    let answer = sbatch.wait_with_output()?;
    if answer.status.success() {
        report
            .findings
            .retain(|finding| finding.rule != Rule::UnknownOption);
        return Ok(());
    }
    let said = String::from_utf8_lossy(&answer.stderr);
    let said = said.lines().take(4).map(|line| {
        line.trim_start_matches("sbatch: ")
            .trim_start_matches("error: ")
    });
    let message = said.collect::<Vec<_>>().join("; ");
    let lowercase = message.to_lowercase();
    if NO_ANSWER.iter().any(|words| lowercase.contains(words)) {
        return Err(io::Error::other(message));
    }
    let subjects = SUBJECTS
        .iter()
        .filter(|(words, _)| lowercase.contains(words));
    let mut options = subjects.flat_map(|(_, options)| options.iter());
    let setting = options.find_map(|option| {
        report
            .header
            .iter()
            .rfind(|setting| setting.option == *option)
    });
    let line = setting.map_or(1, |setting| setting.line);
    let script = String::from_utf8_lossy(script);
    let mistake = Rule::RefusedBySite.broken(format!("sbatch refuses the script: {message}"), None);
    report
        .findings
        .push(mistake.at(line, script.lines().nth(line - 1).unwrap_or_default()));
    report.findings.sort_by_key(|finding| finding.line);
    Ok(())
}
