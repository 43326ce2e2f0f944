//! Holds what the header asks for against itself, the file system and the script's launches.

use std::path::{Path, PathBuf};

use crate::directive::Directive;
use crate::finding::{Mistake, Rule, Setting};
use crate::launch;
use crate::shell::Word;

/// Each mistake comes with its line.
pub fn check(
    header: &[Setting],
    commands: &[Vec<Word>],
    lines: &[&str],
    folders: &[&Path],
) -> Vec<(usize, Mistake)> {
    let mut mistakes = Vec::new();
    let components = || header.chunk_by(|a, b| a.component == b.component);
    for component in components() {
        mistakes.extend(conflicts(component));
        mistakes.extend(missing_folders(component, lines, folders));
    }
    mistakes.extend(launch::check(components(), commands, lines));
    mistakes
}

/// The last of an option's settings is the one that holds.
pub fn last<'a>(settings: &'a [Setting], options: &[&str]) -> Option<&'a Setting> {
    settings
        .iter()
        .rfind(|setting| options.contains(&setting.option))
}

fn conflicts(settings: &[Setting]) -> impl Iterator<Item = (usize, Mistake)> {
    const EXCLUSIVE: [&[&str]; 7] = [
        &["mem", "mem-per-cpu", "mem-per-gpu"],
        &["cpus-per-task", "cpus-per-gpu"],
        &["gpus-per-task", "ntasks-per-gpu"],
        &["gpus-per-socket", "ntasks-per-gpu"],
        &["ntasks-per-node", "ntasks-per-gpu"],
        &["core-spec", "thread-spec"],
        &["bb", "bbf"],
    ];
    EXCLUSIVE.into_iter().filter_map(|names| {
        let mut given = names.iter().filter_map(|name| last(settings, &[name]));
        let (one, other) = (given.next()?, given.next()?);
        let message = format!(
            "`--{}` and `--{}` exclude each other; keep one",
            one.option, other.option
        );
        let mistake = Rule::ConflictingOptions.broken(message, None);
        Some((one.line.max(other.line), mistake))
    })
}

fn missing_folders(
    settings: &[Setting],
    lines: &[&str],
    folders: &[&Path],
) -> Vec<(usize, Mistake)> {
    let chdir = last(settings, &["chdir"])
        .and_then(|setting| setting.value.as_deref())
        .unwrap_or(".");
    let missing = |option| {
        let setting = last(settings, &[option])?;
        let file = Path::new(setting.value.as_deref()?);
        let parts = file.parent()?.iter().map(|part| part.to_string_lossy());
        // No folder can be named after a job before the job exists. Of other patterns, nothing is known.
        let known = parts
            .take_while(|part| !part.contains('%') || part.contains("%j") || part.contains("%A"));
        let folder: PathBuf = known.map(String::from).collect();
        let exists = folders
            .iter()
            .any(|base| base.join(chdir).join(&folder).is_dir());
        if exists
            || folder.as_os_str().is_empty()
            || file.to_string_lossy().contains(['$', '~', '`'])
        {
            return None;
        }
        let message = format!(
            "there is no folder `{}`: before Slurm 23.02 the job then fails with no log, and a \
             `mkdir` in the script comes too late; make it before you submit, or write elsewhere",
            folder.display()
        );
        let directive = Directive::read(lines[setting.line - 1]);
        let fix = directive.and_then(|directive| {
            let given = directive
                .options()
                .find(|given| given.spec.name == option)?;
            Some(directive.with_value(&given, file.file_name()?.to_str()?))
        });
        Some((setting.line, Rule::MissingOutputFolder.broken(message, fix)))
    };
    ["output", "error"]
        .into_iter()
        .filter_map(missing)
        .collect()
}
