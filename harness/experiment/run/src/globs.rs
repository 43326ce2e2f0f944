//! Finds files by a pattern. Unlike `glob::glob`, it holds no folder's whole listing in memory.

use std::path::{Path, PathBuf};

use glob::{MatchOptions, Pattern};
use walkdir::{DirEntry, WalkDir};

/// The files that an absolute name or glob stands for, folders' contents included, in any order.
pub fn files(pattern: PathBuf) -> impl Iterator<Item = PathBuf> {
    // What exists is taken literally, so a `[` in the run's own path is no pattern.
    let base = pattern.ancestors().find(|path| path.exists());
    let base = base.unwrap_or(&pattern).to_owned();
    let rest = pattern.strip_prefix(&base).unwrap_or(&pattern);
    let is_glob = !rest.as_os_str().is_empty();
    let whole = Pattern::new(&rest.to_string_lossy()).ok();
    let steps = rest.iter().take_while(|step| *step != "**");
    let steps: Vec<_> = steps
        .map(|step| Pattern::new(&step.to_string_lossy()).unwrap_or_default())
        .collect();

    let is_on_the_way = move |entry: &DirEntry| {
        let step = entry.depth().checked_sub(1).and_then(|at| steps.get(at));
        step.is_none_or(|step| step.matches(&entry.file_name().to_string_lossy()))
    };
    let walk = WalkDir::new(&base).follow_links(is_glob).into_iter();
    let paths = walk.filter_entry(is_on_the_way).flatten();
    paths.map(DirEntry::into_path).filter(move |path| {
        let below = path.strip_prefix(&base).unwrap_or(path);
        let is_named = !is_glob || whole.as_ref().is_some_and(|whole| covers(whole, below));
        is_named && path.is_file()
    })
}

/// The pattern matches the path, or a folder that holds it.
fn covers(pattern: &Pattern, path: &Path) -> bool {
    let options = MatchOptions {
        require_literal_separator: true,
        ..MatchOptions::new()
    };
    let mut paths = path.ancestors().filter(|path| !path.as_os_str().is_empty());
    paths.any(|path| pattern.matches_with(&path.to_string_lossy(), options))
}

#[cfg(test)]
mod tests {
    use std::fs;

    #[test]
    fn a_pattern_finds_files_and_what_folders_hold() {
        let dir = tempfile::Builder::new().prefix("[a]*").tempdir().unwrap();
        fs::create_dir_all(dir.path().join("out/deep")).unwrap();
        for name in ["a.log", "[b]", "out/c.log", "out/deep/d.log", "out/e"] {
            fs::write(dir.path().join(name), "").unwrap();
        }
        let cases = [
            ("*.log", "a.log"),
            ("[b]", "[b]"),
            ("*/*.log", "out/c.log"),
            ("**/*.log", "a.log out/c.log out/deep/d.log"),
            ("out", "out/c.log out/deep/d.log out/e"),
            ("o?t/d*", "out/deep/d.log"),
            ("out/**", "out/c.log out/deep/d.log out/e"),
            ("a.log/*", ""),
            ("missing", ""),
            ("[", ""),
        ];
        for (pattern, names) in cases {
            let mut found: Vec<_> = super::files(dir.path().join(pattern)).collect();
            found.sort();
            let wanted = names.split_whitespace().map(|name| dir.path().join(name));
            assert_eq!(found, wanted.collect::<Vec<_>>(), "{pattern}");
        }
    }
}
