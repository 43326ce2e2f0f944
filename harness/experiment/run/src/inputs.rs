//! Copies a scenario's `files` into a run's directory.

use std::io::ErrorKind::{QuotaExceeded, StorageFull};
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::{fs, io};

use shakedown_scenario::Input;
use shakedown_scenario::text::reason;

use crate::Env;
use crate::paths::stays_below;
use crate::workspace::Workspace;

/// The outer error is the harness's own. The inner one says what is wrong with the input.
pub fn place(
    input: &Input,
    env: &Env,
    scenario_dir: &Path,
    workspace: &Workspace,
) -> io::Result<Result<(), String>> {
    let (run_dir, overlay) = (workspace.run_dir(), &workspace.overlay);
    let written = PathBuf::from(input.from.expand(env));
    let refuse = |why: String| Ok(Err(format!("the input {} {why}", written.display())));
    let from = match scenario_dir.join(&written).canonicalize() {
        Ok(from) => from,
        Err(error) => return refuse(format!("cannot be read: {}", reason(&error))),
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
    if overlay.borrowed.is_some() && overlay.stored(&to).as_ref() == Some(&from) {
        return Ok(Ok(()));
    }
    let folder = overlay.canonical(to.parent().unwrap_or(&run_dir));
    let is_within = |own: &Path| {
        to.strip_prefix(own).is_ok_and(stays_below) && (folder.starts_with(own) || to == own)
    };
    if !is_within(workspace.root()) && !is_within(&run_dir) {
        return refuse("would go outside the run's folders".into());
    }
    let placed = if input.link {
        make_way(&to, workspace).and_then(|place| symlink(&from, place))
    } else {
        copy(&from, &to, workspace)
    };
    match placed {
        Err(error) if !matches!(error.kind(), StorageFull | QuotaExceeded) => {
            refuse(format!("cannot be copied: {}", reason(&error)))
        }
        placed => placed.map(Ok),
    }
}

/// Where to put a new file. A writable folder is the program's to change, and not an input's.
fn make_way(path: &Path, workspace: &Workspace) -> io::Result<PathBuf> {
    let overlay = &workspace.overlay;
    let is_private =
        |place: &Path| place.starts_with(&overlay.own) || place.starts_with(&overlay.memory);
    let refusal = || {
        let path = path.display();
        io::Error::other(format!("{path} is writable, and so really yours"))
    };
    if !is_private(&overlay.place_of(path.parent().unwrap_or(path))) {
        return Err(refusal());
    }
    let place = overlay.make_way(path)?;
    if !is_private(&place) {
        return Err(refusal());
    } else if place.is_symlink() || place.is_file() {
        fs::remove_file(&place)?;
    }
    Ok(place)
}

/// Follows links, so that nothing in the copy leads back to an original.
fn copy(from: &Path, to: &Path, workspace: &Workspace) -> io::Result<()> {
    let walk = walkdir::WalkDir::new(from).follow_links(true).into_iter();
    for entry in walk.filter_entry(|entry| entry.path() != workspace.root()) {
        let entry = entry?;
        let target = match entry.depth() {
            0 => to.into(),
            _ => to.join(entry.path().strip_prefix(from).map_err(io::Error::other)?),
        };
        if entry.file_type().is_dir() {
            let there = workspace.overlay.stored(&target);
            if !there.is_some_and(|it| it.is_dir())
                || workspace.overlay.canonical(&target) != target
            {
                fs::create_dir(make_way(&target, workspace)?)?;
            }
        } else if entry.file_type().is_file() {
            fs::copy(entry.path(), make_way(&target, workspace)?)?;
        } else {
            let path = entry.path().display();
            return Err(io::Error::other(format!("{path} is no ordinary file")));
        }
    }
    Ok(())
}
