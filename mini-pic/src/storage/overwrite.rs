//! Refuses, before anything is written, a run that would destroy what it cannot make again.

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use mini_common::{Cannot, Error, Result, guarded, require_distinct};

use super::Disk;
use super::history::COLUMNS;
use crate::cli::Files;

pub fn refuse_to_overwrite(disk: &Disk, files: &Files) -> Result<()> {
    let Some(first) = files.checkpoint.as_ref().or(files.history.as_ref()) else {
        return Ok(());
    };
    if !guarded() {
        return Ok(());
    }
    let (action, files) = (format!("look at {}", first.display()), files.clone());
    disk.run(action, move || Ok(check(&files)))?
}

fn check(files: &Files) -> Result<()> {
    let draft = files
        .checkpoint
        .as_ref()
        .map(|path| path.with_added_extension("part"));
    let named = [
        ("the checkpoint", &files.checkpoint),
        ("the checkpoint's draft", &draft),
        ("the history", &files.history),
    ];
    let named: Vec<_> = named
        .iter()
        .filter_map(|(role, path)| Some((*role, path.as_deref()?)))
        .collect();
    let dumps: Vec<_> = named
        .iter()
        .filter_map(|(_, path)| dump_named_as(path, files))
        .collect();
    let dumps: Vec<_> = dumps
        .iter()
        .map(|path| ("a dump", path.as_path()))
        .collect();
    require_distinct(&dumps, &named)?;

    if let Some(path) = files
        .checkpoint
        .as_ref()
        .filter(|path| !files.restart && is_taken(path))
    {
        return Err(Error::new(
            format!(
                "cannot start a new run: its checkpoint would replace {}",
                path.display()
            ),
            "pass --restart to continue from that file, or delete it, or name another",
        ));
    }
    match &files.history {
        Some(path) if path.is_file() && !is_history(path)? => Err(Error::new(
            format!(
                "cannot write the history {}: the file holds something else",
                path.display()
            ),
            "delete it, or name another",
        )),
        _ => Ok(()),
    }
}

/// The dump, or the dump's draft, that has the same file name.
fn dump_named_as(path: &Path, files: &Files) -> Option<PathBuf> {
    let name = path.file_name()?.to_str()?;
    let step = name
        .strip_prefix("data_")?
        .trim_end_matches(".part")
        .strip_suffix(".h5")?;
    step.parse::<u64>().ok()?;
    Some(files.output.as_ref()?.join(name))
}

/// An empty file, as `mktemp` leaves, holds nothing to lose. A folder gets its own error later.
fn is_taken(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|old| !old.is_dir() && (old.len() > 0 || !old.is_file()))
}

/// A full disk may have cut even the first line.
fn is_history(path: &Path) -> Result<bool> {
    let mut start = Vec::new();
    let read =
        File::open(path).and_then(|file| file.take(COLUMNS.len() as u64).read_to_end(&mut start));
    read.cannot(format_args!("read the history {}", path.display()))?;
    Ok(COLUMNS.as_bytes().starts_with(&start))
}
