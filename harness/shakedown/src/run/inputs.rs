//! Copies a scenario's `files` into a run's directory.

use std::os::unix::fs::symlink;
use std::path::{Component, Path, PathBuf};
use std::{fs, io};

use super::Env;
use crate::scenario::Input;
use crate::text::reason;

/// The outer error is the harness's own. The inner one says what is wrong with the input.
pub fn place(
    input: &Input,
    env: &Env,
    scenario_dir: &Path,
    root: &Path,
    run_dir: &Path,
) -> io::Result<Result<(), String>> {
    let written = PathBuf::from(input.from.expand(env));
    let from = match scenario_dir.join(&written).canonicalize() {
        Ok(from) => from,
        Err(error) => {
            return Ok(Err(format!(
                "the input {} cannot be read: {}",
                written.display(),
                reason(&error)
            )));
        }
    };
    let name = written.file_name().or(from.file_name()).unwrap_or_default();
    let to = match input.to.as_ref().map(|to| to.expand(env)) {
        Some(to) if to.as_encoded_bytes().ends_with(b"/") || to == "." && !from.is_dir() => {
            run_dir.join(to).join(name)
        }
        Some(to) => run_dir.join(to),
        None if stays_below(&written) => run_dir.join(&written),
        None => run_dir.join(name),
    };
    // Through `..` or an earlier input's link, a copy could overwrite the user's own files.
    let existing = to
        .ancestors()
        .skip(1)
        .find_map(|folder| folder.canonicalize().ok());
    if !to.strip_prefix(root).is_ok_and(stays_below)
        || !existing.is_some_and(|folder| folder.starts_with(root))
    {
        return Ok(Err(format!(
            "the input {} would go outside the run's folders",
            written.display()
        )));
    }
    fs::create_dir_all(to.parent().unwrap_or(run_dir))?;
    let placed = if input.link {
        symlink(&from, &to)
    } else {
        copy(&from, &to, root)
    };
    match placed {
        Err(error)
            if !matches!(
                error.kind(),
                io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded
            ) =>
        {
            Ok(Err(format!(
                "the input {} cannot be copied: {}",
                written.display(),
                reason(&error)
            )))
        }
        placed => placed.map(Ok),
    }
}

/// Whether a path is relative and has no `..`.
pub fn stays_below(path: &Path) -> bool {
    path.components()
        .all(|part| matches!(part, Component::Normal(_) | Component::CurDir))
}

/// Follows links, so that nothing in the copy leads back to an original.
fn copy(from: &Path, to: &Path, root: &Path) -> io::Result<()> {
    let walk = walkdir::WalkDir::new(from).follow_links(true).into_iter();
    for entry in walk.filter_entry(|entry| entry.path() != root) {
        let entry = entry?;
        let target = match entry.depth() {
            0 => to.into(),
            _ => to.join(entry.path().strip_prefix(from).map_err(io::Error::other)?),
        };
        if target.is_symlink() || target.is_file() {
            fs::remove_file(&target)?;
        }
        if entry.file_type().is_dir() {
            fs::create_dir_all(&target)?;
        } else if entry.file_type().is_file() {
            fs::copy(entry.path(), &target)?;
        } else {
            return Err(io::Error::other(format!(
                "{} is no ordinary file",
                entry.path().display()
            )));
        }
    }
    Ok(())
}
