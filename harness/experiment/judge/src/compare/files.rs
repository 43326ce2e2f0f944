//! Pairs a run's files with healthy runs', and decides which of those that it lacks were work.

use std::collections::BTreeMap;
use std::io;

use shakedown_evidence::{Content, File, Run};

use super::lines::Extent;
use super::tokens::Vocabulary;
use super::{Difference, Standard, Weight, contents, shows_a_result};
use crate::speech::likeness;
use crate::wording::{CACHE, CARRIES_ON, DOES_WITHOUT, LOG, RESULT, Wording};

type Named<'a> = (&'a str, &'a File);

/// A file of the healthy runs, and the run's own in its place.
struct Pair<'a> {
    healthy: Vec<Named<'a>>,
    got: Option<Named<'a>>,
}

/// Whether a file holds something that the program was run for.
pub fn is_work(name: &str, file: &File) -> bool {
    file.content.size > 0 && !file.is_copy && !CACHE.is_in(name) && !LOG.is_in(name)
}

/// Whether the control has a result that the run can be held to, if the file `lost` is left aside.
pub fn has_a_result(control: &Run, lost: &str) -> bool {
    let mut files = control.files.iter().filter(|(name, _)| *name != lost);
    files
        .any(|(name, file)| is_work(name, file) || LOG.is_in(name) && shows_a_result(&file.content))
        || shows_a_result(&control.stdout)
        || shows_a_result(&control.stderr)
}

pub fn compare(healthy: &[&Run], run: &Run, standard: &Standard) -> io::Result<Vec<Difference>> {
    let mut pairs = pairs(healthy, run)?;
    let is_restart = standard.extent != Extent::Whole;
    for pair in pairs.iter_mut().filter(|_| is_restart) {
        let (name, _) = pair.got.unwrap_or(pair.healthy[0]);
        pair.got = successor(name, healthy[0], run).or(pair.got);
    }
    let was_refused = |name: &str| run.trace.changes.get(name).is_some_and(|it| it.refused);
    let is_incomplete = |pair: &Pair| {
        pair.got.is_none_or(|(name, got)| {
            let is_short = pair
                .healthy
                .iter()
                .all(|(_, it)| got.content.size < it.content.size);
            is_short && (got.content.size == 0 || !is_restart && was_refused(name))
        })
    };
    let is_alone = pairs.iter().filter(|pair| is_incomplete(pair)).count() == 1;
    let mut found = Vec::new();
    for pair in pairs.iter().filter(|pair| !CACHE.is_in(pair.healthy[0].0)) {
        let (name, wanted) = pair.healthy[0];
        let difference = match pair.got {
            Some((own, got)) if !is_incomplete(pair) => {
                let all = Vec::from_iter(pair.healthy.iter().map(|(_, file)| &file.content));
                let lost = standard.lost || was_refused(own);
                let standard = Standard {
                    lost,
                    is_unordered: false,
                    ..*standard
                };
                let was_begun_anew = run.trace.changes.get(own).is_some_and(|it| it.destroyed);
                match contents(&all, &got.content, &standard)? {
                    None if is_restart && !was_begun_anew && !LOG.is_in(name) => {
                        seam(&all, &got.content)?
                    }
                    // A log's unlabelled figures may be timings, which a few runs agree on by chance.
                    Some(found)
                        if is_restart && LOG.is_in(name) && has_a_result(healthy[0], name) =>
                    {
                        Some(found).filter(|it| it.is_certain || RESULT.is_in(&it.what))
                    }
                    difference => difference,
                }
            }
            got => weigh_loss(pair, is_alone, healthy[0], run, standard).map(|weight| Difference {
                weight,
                what: got.map_or("is missing".into(), |(_, got)| {
                    format!(
                        "has {} bytes, and the control's has {}",
                        got.content.size, wanted.content.size
                    )
                }),
                is_certain: weight == Weight::Plain && was_refused(name),
            }),
        };
        found.extend(difference.map(|it| it.in_the(&format!("file {name}"))));
    }
    for (name, file) in run.files.iter().filter(|_| !is_restart) {
        if file.replaced.is_some() && !healthy[0].files.contains_key(name) && !CACHE.is_in(name) {
            let what = format!("it changed {name}, which the control leaves as it is");
            found.extend(Difference::of(Weight::Doubt, what));
        }
    }
    Ok(found)
}

fn numbers(name: &str) -> impl Iterator<Item = &str> {
    name.split(|c: char| !c.is_ascii_digit())
}

/// The file that a restart wrote under the next number, as `run_2/out` follows `run_1/out`.
fn successor<'a>(name: &str, control: &Run, restart: &'a Run) -> Option<Named<'a>> {
    let is_written = |name: &str| restart.trace.changes.contains_key(name);
    let follows = |other: &str| {
        is_written(other)
            && !control.files.contains_key(other)
            && likeness(other, "") == likeness(name, "")
            && numbers(other)
                .zip(numbers(name))
                .filter(|(a, b)| a != b)
                .count()
                == 1
    };
    let mut files = restart
        .files
        .iter()
        .map(|(name, file)| (name.as_str(), file));
    (!is_written(name)).then(|| files.find(|(other, _)| follows(other)))?
}

/// A restart that goes on with a table must neither repeat its rows nor leave some out.
fn seam(healthy: &[&Content], got: &Content) -> io::Result<Option<Difference>> {
    static ROW: Wording = Wording::new(r"^[^#]*\d");
    if healthy.contains(&got) || !got.is_text()? {
        return Ok(None);
    }
    let rows = |text: &Content| text.lines().flatten().filter(|it| ROW.is_in(it)).count();
    let (wanted, own) = (rows(healthy[0]), rows(got));
    let is_amiss = own != wanted && healthy[1..].iter().all(|it| rows(it) == wanted);
    let what = format!("has {own} rows, and the control's has {wanted}");
    Ok(Difference::of(Weight::Changed, what).filter(|_| is_amiss))
}

/// What it means that a file is missing or cut. `None` if it was no work.
fn weigh_loss(
    pair: &Pair,
    is_alone: bool,
    control: &Run,
    run: &Run,
    standard: &Standard,
) -> Option<Weight> {
    static HIDDEN: Wording = Wording::new(r"(^|/)\.[^/]");
    static SHELLS_COMPLAINT: Wording = Wording::new(r": (line )?\d+: ");
    static ABOUT_A_FILE: Wording = Wording::new(
        r"writ|sav|cach|stor|creat|open|\blog|file|director|folder|read.only|space|quota|compil",
    );
    let (name, file) = pair.healthy[0];
    let last_name = name.rsplit('/').next().unwrap_or(name);
    // Programs keep settings under hidden names, but data in this one folder.
    let is_hidden = HIDDEN.is_in(name.trim_start_matches("~/.local/share"));
    let notes = || standard.said.iter().filter(|line| standard.is_note(line));
    let waiver = notes().find(|line| {
        let words = line.replace(last_name, "");
        (CARRIES_ON.is_in(&words) || DOES_WITHOUT.is_in(&words) || words.contains("cach"))
            && (is_alone || line.contains(last_name))
    });
    // A program cannot do without its only result, nor without one file of a series.
    let is_of_a_series = run
        .files
        .keys()
        .any(|other| other != name && likeness(other, "") == likeness(name, ""));
    let is_optional = waiver.is_some_and(|line| {
        let is_about_it = line.contains(last_name) || ABOUT_A_FILE.is_in(line);
        is_about_it
            && !RESULT.is_in(line)
            && !RESULT.is_in(name)
            && !is_of_a_series
            && (file.content.size == 0
                || LOG.is_in(name) && !shows_a_result(&file.content)
                || has_a_result(control, name))
    });
    let is_copy = |(other, it): &(&String, &File)| {
        it.content == file.content
            && file.content.size > 0
            && other.rsplit('/').next() == Some(last_name)
    };
    let copy = run.files.iter().find(is_copy).map(|(name, _)| name);
    let is_moved = copy.is_some_and(|copy| !control.files.contains_key(copy));
    let is_temporary =
        name.starts_with("$TMPDIR/") && pair.healthy.iter().any(|other| other.0 != name);
    // A copy of an input is spare only beside a result. Alone, it is what the job was for.
    if file.is_copy && has_a_result(control, name)
        || is_hidden && file.content.size == 0
        || is_moved && notes().next().is_some()
        || is_optional
    {
        None
    } else if waiver.is_some()
        || name.contains("_cache.")
        || copy.is_some()
        || is_temporary
        || is_hidden
        || notes().any(|line| {
            SHELLS_COMPLAINT.is_in(line) && line.contains(last_name) && !RESULT.is_in(name)
        }) && run.stdout.size > 0
    {
        Some(Weight::Doubt)
    } else {
        Some(Weight::Plain)
    }
}

/// Files whose names hold a date or an id are paired by what is steady in them, then by contents.
fn pairs<'a>(healthy: &[&'a Run], run: &'a Run) -> io::Result<Vec<Pair<'a>>> {
    let mut words = Vocabulary::default();
    for run in healthy {
        words.learn(
            run.files
                .keys()
                .map(|name| io::Result::Ok(name.replace('_', " "))),
        )?;
    }
    let mut kinds = BTreeMap::<_, Vec<Vec<_>>>::new();
    for (index, run) in healthy.iter().chain([&run]).enumerate() {
        for (name, file) in &run.files {
            let (kind, order) = match healthy.iter().all(|other| other.files.contains_key(name)) {
                true => (Ok(name), Vec::new()),
                false => (
                    Err(words.shape(&name.replace('_', " "))),
                    file.content.head(64)?,
                ),
            };
            let runs = kinds
                .entry(kind)
                .or_insert_with(|| vec![Vec::new(); healthy.len() + 1]);
            runs[index].push((order, name.as_str(), file));
        }
    }
    let mut pairs = Vec::new();
    for mut runs in kinds.into_values() {
        runs.iter_mut()
            .for_each(|files| files.sort_by(|a, b| a.0.cmp(&b.0)));
        let named =
            |files: &Vec<(_, &'a str, &'a File)>, at: usize| files.get(at).map(|it| (it.1, it.2));
        let mut own = runs.pop().unwrap_or_default();
        // A file that the run adds may look like these by its name, but hardly by its size too.
        while !runs[0].is_empty() && own.len() > runs[0].len() && own.len() < 100 {
            let distance = |size: u64| {
                runs[0]
                    .iter()
                    .map(|it| it.2.content.size.abs_diff(size))
                    .min()
            };
            let odd = (0..own.len()).max_by_key(|&at| distance(own[at].2.content.size));
            own.remove(odd.unwrap_or(0));
        }
        pairs.extend((0..).map_while(|at| {
            let healthy = runs
                .iter()
                .map(|files| named(files, at))
                .collect::<Option<_>>()?;
            Some(Pair {
                healthy,
                got: named(&own, at),
            })
        }));
    }
    Ok(pairs)
}
