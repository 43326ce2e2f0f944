//! With no `result` key: the files that two controls agree on must also be in the run.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::Path;
use std::sync::LazyLock;
use std::time::Duration;

use regex::Regex;

use super::compare::{Difference, Extent};
use super::lost_lines::{Loss, lost_in_text};
use super::pairing::{Unpaired, pair_up};
use super::record::{Files, Left, Parts};

#[derive(Clone, Copy)]
struct File<'a> {
    name: &'a Path,
    left: &'a Left,
    parts: Option<&'a Parts>,
}

#[derive(Clone, Copy)]
struct Standard {
    extent: Extent,
    lasted: Duration,
}

/// `lasted` is how long the control ran.
pub fn lost_file(
    runs @ [control, again, left]: [&Files; 3],
    extent: Extent,
    lasted: Duration,
) -> Difference {
    let standard = Standard { extent, lasted };
    if let Some(how) = lost_by_name(runs, standard) {
        Difference::Found(how)
    } else if control == left {
        Difference::None
    } else if runs.into_iter().all(Files::are_all_listed) {
        lost_whatever_the_name(runs, standard)
    } else if control.count == again.count && left.count < control.count {
        Difference::Found(format!(
            "it left {} files, and the control {}",
            left.count, control.count
        ))
    } else {
        too_many()
    }
}

fn too_many() -> Difference {
    Difference::Unknown(
        "there are too many files to compare: say what matters with `result`".into(),
    )
}

fn file<'a>(files: &'a Files, name: &'a Path) -> Option<File<'a>> {
    Some(File {
        name,
        left: files.listed.get(name)?,
        parts: files.parts.get(name),
    })
}

fn lost_by_name([control, again, left]: [&Files; 3], standard: Standard) -> Option<String> {
    let last_listed = left.listed.last_key_value().map(|(path, _)| path);
    control.listed.keys().find_map(|name| {
        let (wanted, again) = (file(control, name)?, file(again, name)?);
        match file(left, name) {
            None if !left.are_all_listed() && Some(name) > last_listed => None,
            None => Some(format!("the file {} is missing", name.display())),
            // No fault reaches the setup, so a difference that it made is noise. Only a
            // steady name shows that the two are the same file.
            Some(_) if control.untouched.contains(name) && left.untouched.contains(name) => None,
            Some(left) => flaw([wanted, again, left], standard),
        }
    })
}

/// For files whose paths hold a date or a process id.
fn lost_whatever_the_name(
    runs @ [control, again, _]: [&Files; 3],
    standard: Standard,
) -> Difference {
    let varies =
        |name: &Path| !(control.listed.contains_key(name) && again.listed.contains_key(name));
    let files = runs.map(|run| {
        let names = run.listed.keys().filter(|name| varies(name));
        names.filter_map(|name| file(run, name)).collect::<Vec<_>>()
    });
    let [in_control, in_again] = [&files[0], &files[1]].map(|files| {
        files
            .iter()
            .flat_map(|file| kinds(file.name))
            .collect::<HashSet<_>>()
    });
    let mut by_kind = BTreeMap::<_, [Vec<File>; 3]>::new();
    for (run, files) in files.into_iter().enumerate() {
        for file in files {
            let is_steady = |kind: &String| in_control.contains(kind) && in_again.contains(kind);
            let kind = kinds(file.name).into_iter().find(is_steady);
            by_kind.entry(kind).or_default()[run].push(file);
        }
    }
    let mut differences = by_kind
        .into_values()
        .map(|files| lost_of_a_kind(files, standard));
    differences
        .find(|difference| *difference != Difference::None)
        .unwrap_or(Difference::None)
}

/// What may be steady in a path that varies: its last name, or that without its numbers.
fn kinds(path: &Path) -> [String; 2] {
    static NUMERAL: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new("(^|[^[:alnum:]])[0-9][-0-9_.:]*($|[^[:alnum:]])").expect("a valid pattern")
    });
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let without_numbers = NUMERAL.replace_all(&name, "/").into();
    [name.into(), without_numbers]
}

/// They are paired by their contents, or else by size.
fn lost_of_a_kind(mut files: [Vec<File>; 3], standard: Standard) -> Difference {
    for files in &mut files {
        files.sort_by_key(|file| Reverse(file.left.size));
    }
    drop_those_alike_in_all(&mut files);
    let [wanted, again, left] = files;
    let count = wanted.len().min(again.len());
    let flaw_of = |at: usize, other: usize| flaw([wanted[at], again[at], left[other]], standard);
    match pair_up(count, left.len(), |at, other| flaw_of(at, other).is_none()) {
        Ok(()) => Difference::None,
        Err(Unpaired { at, .. }) if left.len() < count => Difference::Found(format!(
            "it left no file like the control's {}",
            wanted[at].name.display()
        )),
        Err(Unpaired { at, spare }) => spare
            .and_then(|spare| flaw_of(at, spare))
            .map_or_else(too_many, Difference::Found),
    }
}

fn drop_those_alike_in_all(runs: &mut [Vec<File>; 3]) {
    let mut counts = HashMap::<&Left, [usize; 3]>::new();
    for (run, files) in runs.iter().enumerate() {
        for file in files {
            counts.entry(file.left).or_default()[run] += 1;
        }
    }
    for counts in counts.values_mut() {
        *counts = [counts[0].min(counts[1]).min(counts[2]); 3];
    }
    for (run, files) in runs.iter_mut().enumerate() {
        files.retain(|file| {
            let shared = &mut counts.entry(file.left).or_default()[run];
            shared.checked_sub(1).map(|rest| *shared = rest).is_none()
        });
    }
}

/// What is wrong with the run's file, given those of the two controls.
fn flaw([wanted, again, got]: [File; 3], standard: Standard) -> Option<String> {
    let (name, size) = (got.name.display(), got.left.size);
    if got.left == wanted.left {
        return None;
    } else if size < least_size(wanted.left, again.left) {
        return Some(format!(
            "the file {name} has {size} bytes, and the control's has {}",
            wanted.left.size
        ));
    }
    let same_size = size == wanted.left.size && size == again.left.size;
    // A longer file may be a log with a warning in it.
    let mut differs = same_size && wanted.left == again.left;
    match [wanted.parts, again.parts, got.parts] {
        [
            Some(Parts::Lines(wanted)),
            Some(Parts::Lines(again)),
            Some(Parts::Lines(got)),
        ] => match lost_in_text([wanted, again, got], standard.extent, standard.lasted) {
            None => {}
            Some(Loss {
                line,
                instead: None,
            }) => return Some(format!("the file {name} lacks the line `{line}`")),
            Some(Loss {
                line,
                instead: Some(other),
            }) => {
                return Some(format!(
                    "the file {name} has `{other}` where the control's has `{line}`"
                ));
            }
        },
        [
            Some(Parts::Blocks(wanted)),
            Some(Parts::Blocks(again)),
            Some(Parts::Blocks(got)),
        ] if same_size => {
            differs |= has_lost_a_block(wanted, again, got);
        }
        _ => {}
    }
    differs.then(|| format!("the file {name} differs from the control's"))
}

fn has_lost_a_block(wanted: &[u64], again: &[u64], got: &[u64]) -> bool {
    let varying = wanted.iter().zip(again).filter(|(a, b)| a != b).count();
    if varying > (wanted.len() / 16).max(4) {
        // That is more than dates. Where such controls agree, it may be by chance.
        return false;
    }
    // A field may reach into the next block by a byte, which two controls can share by chance.
    (0..wanted.len()).any(|at| {
        let around = at.saturating_sub(1)..wanted.len().min(at + 2);
        wanted[at] != got[at] && wanted[around.clone()] == again[around]
    })
}

/// A file that holds a date or a timing may be a little shorter than in either control.
fn least_size(control: &Left, again: &Left) -> u64 {
    if control == again {
        return control.size;
    }
    let smaller = control.size.min(again.size);
    let slack = match control.size.abs_diff(again.size) {
        0 => (smaller / 4).min(16),
        spread => (smaller / 4).min(64).max(smaller / 100).max(4 * spread),
    };
    smaller.saturating_sub(slack).max(smaller.min(1))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_size_that_varies_excuses_only_a_little() {
        let files = |size, digest| Files {
            listed: [(
                "out".into(),
                Left {
                    size,
                    digest: Some(digest),
                },
            )]
            .into(),
            count: 1,
            digest,
            ..Files::default()
        };
        for (controls, size, is_lost) in [
            ([(400_000, 1), (400_001, 2)], 4096, true),
            ([(400_000, 1), (400_001, 2)], 390_000, true),
            ([(400_000, 1), (400_001, 2)], 399_990, false),
            ([(400_000, 1), (400_000, 2)], 399_998, false),
            ([(400_000, 1), (400_000, 2)], 399_900, true),
            ([(400_000, 1), (400_000, 1)], 399_999, true),
            ([(100, 1), (900, 2)], 50, false),
            ([(100, 1), (900, 2)], 0, true),
        ] {
            let [control, again] = controls.map(|(size, digest)| files(size, digest));
            let difference = lost_file(
                [&control, &again, &files(size, 3)],
                Extent::Whole,
                Duration::ZERO,
            );
            assert_eq!(
                difference != Difference::None,
                is_lost,
                "{controls:?} {size}"
            );
        }
    }
}
