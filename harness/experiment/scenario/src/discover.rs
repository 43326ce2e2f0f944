//! Finds scenario files and reads them.

use std::collections::HashSet;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use crate::yaml::Problem;
use crate::{Diagnostic, Loader, Scenario};

const MAX_FILE: u64 = 1 << 20;

/// A folder that holds a file of this name runs only when it is named.
const OPT_IN_MARKER: &str = ".opt-in";

/// Every scenario in these files and folders, or what is wrong with each bad file.
pub fn load_all(paths: &[PathBuf], loader: &Loader) -> Result<Vec<Scenario>, Vec<Diagnostic>> {
    load_some(paths, loader, |_| true)
}

/// Does as [`load_all`], but opens only the files that are `wanted`.
pub fn load_some(
    paths: &[PathBuf],
    loader: &Loader,
    wanted: impl Fn(&Path) -> bool,
) -> Result<Vec<Scenario>, Vec<Diagnostic>> {
    let mut scenarios = Vec::new();
    let mut diagnostics = Vec::new();
    let mut seen = HashSet::new();
    for found in paths.iter().flat_map(|path| files_at(path)) {
        let loaded = found.and_then(|file| {
            let identity = file.canonicalize().unwrap_or_else(|_| file.clone());
            if seen.insert(identity) && wanted(&file) {
                load(&file, loader)
            } else {
                Ok(Vec::new())
            }
        });
        match loaded {
            Ok(loaded) => scenarios.extend(loaded),
            Err(diagnostic) => diagnostics.push(diagnostic),
        }
    }
    if diagnostics.is_empty() {
        Ok(scenarios)
    } else {
        Err(diagnostics)
    }
}

fn files_at(path: &Path) -> impl Iterator<Item = Result<PathBuf, Diagnostic>> {
    let is_hidden = |path: &Path| {
        path.file_name()
            .is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
    };
    let is_wanted = move |entry: &DirEntry| {
        let is_opt_in = || entry.file_type().is_dir() && entry.path().join(OPT_IN_MARKER).exists();
        entry.depth() == 0 || !(is_hidden(entry.path()) || is_opt_in())
    };
    let walk = WalkDir::new(path)
        .follow_links(true)
        .sort_by_file_name()
        .into_iter();
    walk.filter_entry(is_wanted)
        .filter_map(move |entry| match entry {
            Ok(entry) if entry.file_type().is_dir() => None,
            Ok(entry) if entry.depth() > 0 && !is_yaml(entry.path()) => None,
            // A pipe that nobody named has no writer, and opening it would wait for ever.
            Ok(entry) if entry.depth() > 0 && !entry.file_type().is_file() => {
                let problem = Problem::new("this is no ordinary file");
                Some(Err(Diagnostic::whole(entry.path(), problem)))
            }
            Ok(entry) => Some(Ok(entry
                .path()
                .strip_prefix(".")
                .unwrap_or(entry.path())
                .into())),
            Err(error) => {
                let file = error.path().unwrap_or(path);
                // An editor's lock file, or a dangling link among the inputs.
                let is_stray =
                    error.depth() > 0 && file.is_symlink() && (is_hidden(file) || !is_yaml(file));
                let cause = error
                    .io_error()
                    .map_or_else(|| error.to_string(), crate::text::reason);
                (!is_stray).then(|| Err(Diagnostic::whole(file, Problem::new(cause))))
            }
        })
}

fn is_yaml(path: &Path) -> bool {
    path.extension()
        .is_some_and(|end| end.eq_ignore_ascii_case("yaml") || end.eq_ignore_ascii_case("yml"))
}

fn load(file: &Path, loader: &Loader) -> Result<Vec<Scenario>, Diagnostic> {
    let unreadable =
        |error: std::io::Error| Diagnostic::whole(file, Problem::new(crate::text::reason(&error)));
    let mut bytes = Vec::new();
    File::open(file)
        .and_then(|file| file.take(MAX_FILE + 1).read_to_end(&mut bytes))
        .map_err(unreadable)?;
    if bytes.len() as u64 > MAX_FILE {
        return Err(Diagnostic::whole(
            file,
            Problem::new("past the limit of 1 MiB for a scenario file"),
        ));
    }
    // This drops a byte order mark, and follows one that says UTF-16.
    let (text, _, malformed) = encoding_rs::UTF_8.decode(&bytes);
    if let Some(offset) = text.find(char::REPLACEMENT_CHARACTER).filter(|_| malformed) {
        let problem = Problem::new("this is not UTF-8 text").help("save the file as UTF-8");
        return Err(Diagnostic::new(
            file,
            &text,
            problem.at(crate::yaml::Place::Offset(offset)),
        ));
    }
    let parent = file
        .parent()
        .filter(|parent| !parent.as_os_str().is_empty())
        .unwrap_or(Path::new("."));
    loader.text(file, &parent.canonicalize().map_err(unreadable)?, &text)
}
