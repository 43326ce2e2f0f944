//! What a held racer waits for, and when it goes on.

use std::fs::Metadata;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use shakedown_faults::Order;
use shakedown_tracer::Pid;

use super::RaceForCache;
use super::board::{Board, Racer, Status};
use super::idleness::Idleness;
use crate::calls::{Location, Walk};
use crate::fault_handle::FaultHandle;

/// With less patience than this, a race would be won or lost by chance.
const LEAST_PATIENCE: Duration = Duration::from_millis(50);

/// A racer's call that names a file of the cache.
#[derive(Clone)]
pub struct Visit {
    pub racer: Racer,
    pub process: Pid,
    pub path: PathBuf,
    /// The file's key on the board.
    pub key: u64,
    /// For a listing, how many of the expected files the folder held.
    pub listed: Option<usize>,
}

/// A thread whose call is held.
pub struct Wait {
    visit: Visit,
    since: Instant,
    until: Until,
}

#[derive(Clone, Copy)]
pub enum Until {
    /// This racer has stopped working.
    Stopped(Racer),
    /// So it has, and the file is there.
    Made(Racer),
    /// The others have had their look at the file that was stopped in this turn.
    Shown(u32),
}

impl RaceForCache {
    pub(super) fn hold(&mut self, thread: Pid, visit: Visit, until: Until) {
        let since = Instant::now();
        self.waits.insert(
            thread,
            Wait {
                visit,
                since,
                until,
            },
        );
    }

    pub(super) fn stop(&mut self, thread: Pid, visit: Visit, board: &mut Board) {
        let turn = board.stop(visit.racer, visit.key);
        // A folder only leads to entries.
        board.is_at_an_entry &= self
            .forecast
            .of(&visit.path)
            .is_some_and(|it| it.size.is_some());
        self.hold(thread, visit, Until::Shown(turn));
    }

    /// How many of the files that a folder will hold are in it.
    pub(super) fn count_in(&self, folder: &Location) -> usize {
        let names = folder.stored.read_dir().into_iter().flatten().flatten();
        let paths = names.map(|it| folder.path.join(it.file_name()));
        paths.filter_map(|it| self.forecast.of(&it)).count()
    }

    /// The file as it is now, if the racer would find what it is looking for.
    fn sight(&self, visit: &Visit, fault: &FaultHandle<'_, '_>) -> Option<Metadata> {
        let walk = Walk {
            follow: false,
            thread: None,
            overlay: fault.run.job.overlay.as_ref(),
        };
        let file = walk.from("/".into(), &visit.path);
        let is_news = visit.listed.is_none_or(|it| self.count_in(&file) > it);
        file.metadata().filter(|_| is_news).cloned()
    }

    /// Notes what a racer finds in its first look at a file that another has named.
    pub(super) fn look(
        &mut self,
        visit: &Visit,
        board: &mut Board,
        fault: &mut FaultHandle<'_, '_>,
    ) {
        let size = self.forecast.of(&visit.path).map(|it| it.size.unwrap_or(0));
        let Some(file) = self.sight(visit, fault) else {
            board.has_missed |= size.is_some();
            return;
        };
        let mut makers = [board.files[&visit.key].first]
            .into_iter()
            .chain(board.files[&visit.key].filled_by);
        if makers.any(|it| it != visit.racer && matches!(board.status(it), Status::Writing(_))) {
            fault.hits(visit.process, "a look", visit.path.display());
            self.finds.insert(visit.racer, board.turn);
            board.has_missed |= Some(file.len()) < size;
            let entry = board.entry(visit.key);
            entry.seen.get_or_insert(file.len());
        }
    }

    /// Whether a racer that misses a file waits for it to appear.
    pub(super) fn awaits(&self, visit: &Visit, board: &Board) -> bool {
        let (plan, expected) = (&self.race.plan, self.forecast.of(&visit.path));
        let is_due = match plan.order {
            Order::Together => false,
            // A racer that has found an index must be left to miss its data.
            Order::Behind => {
                self.finds.get(&visit.racer) != Some(&board.turn)
                    || !board.predates_the_stop(visit.key)
            }
            Order::FarBehind => true,
        };
        is_due && expected.is_some_and(|it| !plan.outer.contains(&it.label))
    }

    /// Lets a writer go on whose stop has not brought the file that a racer waits for.
    fn decline(&self, wait: &mut Wait, board: &mut Board) {
        let Wait { visit, since, .. } = wait;
        board.entry(visit.key).was_awaited = true;
        if !matches!(board.status(visit.racer), Status::Following(it) if it < board.turn) {
            return;
        }
        *since = Instant::now();
        let turn = board.turn;
        board.racers.insert(visit.racer, Status::Following(turn));
        let is_stopped = board.racers.values().any(|&it| it == Status::Writing(turn));
        if is_stopped && board.is_at_an_entry && board.predates_the_stop(visit.key) {
            let label = self.forecast.of(&visit.path).map(|it| it.label);
            board
                .outer
                .extend(label.map(|it| it.to_string_lossy().into()));
        }
    }

    pub(super) fn release(&mut self, board: &mut Board, fault: &mut FaultHandle<'_, '_>) {
        let count = self.race.racers;
        for (thread, mut wait) in std::mem::take(&mut self.waits) {
            let racer = wait.visit.racer;
            let has_stopped = |first| board.status(first) != Status::Working;
            let is_over = match wait.until {
                Until::Stopped(first) => has_stopped(first),
                Until::Made(first) => {
                    has_stopped(first) && self.sight(&wait.visit, fault).is_some()
                        || board.depends_on(racer, count)
                }
                Until::Shown(turn) => board.has_shown(racer, turn, count),
            };
            if !is_over && matches!(wait.until, Until::Made(_)) {
                self.decline(&mut wait, board);
            }
            let patience = self.race.patience_after(board.timeouts);
            if !is_over && wait.since.elapsed() < patience {
                self.waits.insert(thread, wait);
                continue;
            }
            if !is_over {
                board.time_out(count);
            }
            if !matches!(wait.until, Until::Shown(_)) {
                self.look(&wait.visit, board, fault);
            }
            if patience < LEAST_PATIENCE && fault.is_real() {
                let what = "`cache-race` has lost track of the ranks, which spin on each other \
                            too often: give it the cache's own folder as `path`";
                fault.run.gap(what.into(), false);
            }
            board.racers.insert(racer, Status::Working);
            self.racers.insert(racer, Idleness::default());
        }
    }
}
