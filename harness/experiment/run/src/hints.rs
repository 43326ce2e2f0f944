//! Explains a failure without any fault, where the cause may be what the run was given.

use std::env;
use std::path::{Path, PathBuf};

use shakedown_evidence::Evidence;
use shakedown_faults::Words;
use shakedown_scenario::Scenario;

use crate::gpu::{Driver, Gpu};
use crate::paths::stays_below;
use crate::temp_root;
use crate::workspace::Workspace;

/// A program that fails says why near its end.
const LAST_LINES: usize = 20;

/// Adds the hints to the diagnostics of a failed setup command or control.
pub fn add(trace: &mut Evidence, scenario: &Scenario, workspace: &Workspace, driver: &Driver) {
    let noexec = workspace.root().parent().and_then(temp_root::obstacle);
    let noexec = noexec.map(|why| format!("{why}: if that matters, {}", temp_root::REMEDY));
    let missing = missing_file(trace, scenario, workspace);
    let small = small_device(trace).filter(|_| driver.gpu == Gpu::Virtual);
    trace
        .diagnostics
        .extend(noexec.into_iter().chain(missing).chain(small));
}

/// The driver tells of an allocation that it refused, but a program may ask first and give up.
fn small_device(trace: &Evidence) -> Option<String> {
    const KEY: &str = "devices.memory";
    let words = Words::distinctive(shakedown_faults::find("device-memory")?);
    let is_short = trace
        .lines
        .iter()
        .rev()
        .take(LAST_LINES)
        .any(|line| words.mentions(&line.text));
    let is_known = trace.diagnostics.iter().any(|it| it.contains(KEY));
    (is_short && !is_known).then(|| {
        format!("it speaks of the device's memory: if the virtual GPU has too little, raise {KEY} (--devices)")
    })
}

/// Names a file that the run mentions and lacks, and that is here or beside the scenario.
fn missing_file(trace: &Evidence, scenario: &Scenario, workspace: &Workspace) -> Option<String> {
    let command = scenario.spec.command.to_string();
    let lines = trace.lines.iter().rev().take(LAST_LINES);
    let texts = lines.map(|line| &line.text).chain([&command]);
    let is_between = |c: char| c.is_whitespace() || ":;,&|<>()[]=`'\"‘’".contains(c);
    let words = texts.flat_map(|text| text.split(is_between));

    let run_dir = workspace.run_dir();
    let folders = [Some(scenario.dir.clone()), env::current_dir().ok()];
    let mut names = words.flat_map(|word| names_in(word, &run_dir));
    names.find_map(|name| {
        let is_lacking = workspace.overlay.stored(&run_dir.join(&name)).is_none();
        let has_it = |folder: &&PathBuf| **folder != run_dir && folder.join(&name).exists();
        let folder = folders
            .iter()
            .flatten()
            .find(has_it)
            .filter(|_| is_lacking)?;
        Some(format!(
            "{} is in {}, and not in the run's directory: start there with the key `dir`, or \
             copy it in with `files` (--file)",
            name.display(),
            folder.display()
        ))
    })
}

/// What a word may stand for below the run's directory: a file, a Python module or a makefile.
fn names_in(word: &str, run_dir: &Path) -> Vec<PathBuf> {
    let path = Path::new(word.trim_end_matches('.'));
    let path = path
        .strip_prefix(run_dir)
        .or(path.strip_prefix("."))
        .unwrap_or(path);
    match path.to_str() {
        _ if path.file_name().is_none() || !stays_below(path) => Vec::new(),
        Some("make") => vec!["Makefile".into()],
        _ => vec![path.into(), path.with_added_extension("py")],
    }
}
