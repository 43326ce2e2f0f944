//! Finds the file of the caller's for want of which a control has failed.

use std::env;
use std::path::{Path, PathBuf};

use shakedown_evidence::Trial;

use crate::stage::Stage;
use crate::stays_below;

/// A program that fails says why near its end.
const LAST_LINES: usize = 20;

/// Names a file that the run mentions and lacks, and that is here or beside the scenario.
pub fn note(stage: &Stage, trial: &Trial) -> Option<String> {
    let setup = trial.obstacle.as_ref().and_then(|it| it.trace.as_deref());
    let trace = setup.or(trial.runs.controls.first().map(|run| &run.trace))?;
    let lines = trace.lines.iter().rev().take(LAST_LINES);
    let texts = lines.map(|line| &line.text).chain([&trial.subject.command]);
    let is_between = |c: char| c.is_whitespace() || ":;,&|<>()[]=`'\"‘’".contains(c);
    let words = texts.flat_map(|text| text.split(is_between));

    let run_dir = stage.workspace.run_dir();
    let folders = [Some(stage.scenario.dir.clone()), env::current_dir().ok()];
    let mut names = words.flat_map(|word| names_in(word, &run_dir));
    names.find_map(|name| {
        let is_lacking = stage
            .workspace
            .overlay
            .stored(&run_dir.join(&name))
            .is_none();
        let mut others = folders
            .iter()
            .flatten()
            .filter(|it| is_lacking && **it != run_dir);
        let folder = others.find(|folder| folder.join(&name).exists())?;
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
