//! The second job that a program with no ranks races for its cache. It has folders of its own, but
//! for the one that holds the cache.

use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::{fs, thread};

use shakedown_evidence::{Evidence, Gap, Outcome};
use shakedown_faults::{Effect, Race};
use shakedown_supervisor::Job;

use crate::error::{Context, Result};
use crate::experiment::Judged;
use crate::nodes;
use crate::removal::remove;
use crate::stage::Stage;
use crate::workspace::copy_into;

/// The races of a job's faults.
pub fn races(job: &mut Job) -> impl Iterator<Item = &mut Race> {
    let effects = job.faults.iter_mut().flat_map(|it| &mut it.effects);
    effects.filter_map(|effect| match effect {
        Effect::RaceForCache(race) => Some(race),
        _ => None,
    })
}

/// Runs both jobs at once. Afterwards, each has its own copy of the folders that they shared.
pub fn run_both(
    (stage, job): (&Stage, &mut Job),
    (rival, mut rival_job): (&Stage, Job),
) -> Result<[Evidence; 2]> {
    let races = Vec::from_iter(races(job).map(|it| it.clone()));
    for (own, race) in self::races(&mut rival_job).zip(&races) {
        *own = Race {
            job: 1,
            ..race.clone()
        };
    }
    let holds_a_cache = |folder: &Path| races.iter().any(|it| it.path.starts_with(folder));
    let pairs = stage.workspace.own_folders().into_iter();
    let pairs = pairs.zip(rival.workspace.own_folders());
    let shared = Vec::from_iter(pairs.filter(|(folder, _)| holds_a_cache(folder)));
    for (folder, link) in &shared {
        remove(link);
        symlink(folder, link).cannot(format!("share {}", folder.display()))?;
        if let Some(overlay) = &mut rival_job.overlay {
            overlay.writable.push(folder.clone());
        }
    }

    let (first, second) = thread::scope(|scope| {
        let spec = rival.spec();
        let second = scope.spawn(|| nodes::run(spec, &rival_job));
        (nodes::run(stage.spec(), job), second.join())
    });
    let second = second.unwrap_or_else(|cause| std::panic::resume_unwind(cause));
    let (mut first, mut second) = (first?, second?);

    for (folder, link) in &shared {
        fs::remove_file(link)
            .and_then(|()| copy_into(rival.workspace.root(), [folder]))
            .cannot(format!("copy {}", folder.display()))?;
        let moved = |(path, change): (String, _)| match Path::new(&path).strip_prefix(folder) {
            Ok(below) => (link.join(below).to_string_lossy().into_owned(), change),
            Err(_) => (path, change),
        };
        second.changes = second.changes.into_iter().map(moved).collect();
    }
    let overlay = &stage.workspace.overlay;
    let is_private = |path: &&PathBuf| overlay.place_of(path) != **path;
    let private = races.iter().map(|it| &it.path).filter(is_private);
    first.gaps.extend(private.map(|path| Gap {
        what: format!(
            "each of the two jobs of `cache-race` has a private copy of {}: give `ranks`, or name \
             it under `writable`",
            path.display()
        ),
        tolerable: false,
    }));
    Ok([first, second])
}

/// The verdict that speaks for two jobs, or two runs. One of them may have had nothing to meet.
pub fn worse(first: Judged, second: Judged) -> Judged {
    let rank = |it: &Judged| match it.verdict.outcome {
        Outcome::NotTriggered => (3, Outcome::NotTriggered),
        Outcome::Recovered => (2, Outcome::Recovered),
        Outcome::ClearError => (1, Outcome::ClearError),
        outcome => (0, outcome),
    };
    std::cmp::min_by_key(first, second, rank)
}
