//! What a finished race has left untried.

use std::io;
use std::path::{Path, PathBuf};

use shakedown_faults::{Order, Plan, Race};

use super::board::Entry;
use super::forecast::Forecast;
use super::journal::Journal;
use crate::Overlay;

/// How many entries may be built one inside the other, each of which takes a run.
const DEEPEST: u32 = 4;

#[derive(Default)]
pub struct Review {
    /// The runs that would try it.
    pub further: Vec<Plan>,
    /// What no run can try, so that a pass would prove nothing.
    pub doubt: Option<String>,
}

/// Reads the board of a run that has ended, before anything else changes its cache.
pub fn review(race: &Race, overlay: &Overlay) -> io::Result<Review> {
    let board = Journal::default().update(&race.board, |board| board.clone())?;
    let (forecast, plan) = (Forecast::new(race), &race.plan);
    let left = |path: &Path| overlay.stored(path)?.metadata().ok();
    let shared = board.files.values().filter(|it| it.named_by.len() > 1);
    let name = |entry: &Entry| {
        let name = Path::new(&entry.path).strip_prefix(&forecast.cache);
        name.map(PathBuf::from).unwrap_or_default()
    };
    let mut review = Review::default();
    match plan.order {
        Order::Together => {
            let is_folder = |it: &&Entry| left(it.path.as_ref()).is_some_and(|it| it.is_dir());
            let is_gone = |name: &&PathBuf| left(&forecast.cache.join(name)).is_none();
            review.further.push(Plan {
                folders: shared.filter(is_folder).map(name).collect(),
                varying: forecast.names().filter(is_gone).cloned().collect(),
                ..Plan::default()
            });
        }
        Order::Behind => {
            if board.has_missed && plan.depth == 0 {
                review.further.push(Plan {
                    order: Order::FarBehind,
                    ..plan.clone()
                });
            }
            if !board.outer.is_empty() && plan.depth < DEEPEST {
                let mut inner = plan.clone();
                inner.outer.extend(board.outer.iter().map(PathBuf::from));
                inner.depth += 1;
                review.further.push(inner);
            } else if !board.outer.is_empty() {
                let doubt = format!("`cache-race` tries entries to a depth of only {DEEPEST}");
                review.doubt = Some(doubt);
            }
            let was_misjudged = |entry: &&Entry| {
                let expected = forecast.of(entry.path.as_ref());
                let is_known = expected.as_ref().is_some_and(|it| !it.is_guess);
                match left(entry.path.as_ref()) {
                    None => entry.was_awaited && !is_known,
                    Some(file) if !file.is_file() || file.len() == 0 => false,
                    Some(_) if !entry.was_stopped => entry.is_written || expected.is_none(),
                    // A stop in the middle write leaves a quarter of the file, at the least.
                    Some(file) => !is_known && entry.seen.is_some_and(|it| it < file.len() / 4),
                }
            };
            if let Some(entry) = { shared }.find(was_misjudged) {
                review.doubt = Some(format!(
                    "`cache-race` could not time a look at {}, whose name or size differs from \
                     run to run",
                    name(entry).display()
                ));
            }
        }
        Order::FarBehind => {}
    }
    if board.turn >= race.most_stops() && board.files.values().any(|it| it.named_by.len() > 1) {
        review.doubt = Some(format!(
            "`cache-race` had made all its {} stops before the cache was full (give it a smaller \
             input or `path`)",
            race.most_stops()
        ));
    }
    Ok(review)
}
