//! Holds the calls of this supervisor's racers.

use std::collections::{BTreeMap, HashMap};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use shakedown_faults::Race;
use shakedown_tracer::{Edit, Exit, Pid, Syscall, Trap, sys};

use super::board::{Board, Entry, Racer, Status};
use super::idleness::Idleness;
use crate::Error;
use crate::calls::{Call, Location, Operation, canonical, traps_for};
use crate::fault_handle::FaultHandle;
use crate::inject::space::Store;
use crate::inject::{Action, Injector, Start};
use crate::tree::Member;

/// How often the board is read while a racer waits, and otherwise.
const TICK: Duration = Duration::from_millis(15);
const QUIET_TICK: Duration = Duration::from_millis(60);

/// With less patience than this, a race would be won or lost by chance.
const LEAST_PATIENCE: Duration = Duration::from_millis(50);

pub struct RaceForCache {
    race: Race,
    racers: BTreeMap<Racer, Idleness>,
    /// The board's turn when the racers were last looked at.
    turn: u32,
    next_look: Instant,
    waits: HashMap<Pid, Wait>,
    splits: HashMap<Pid, Split>,
}

/// A thread whose call is held.
struct Wait {
    racer: Racer,
    process: Pid,
    /// The file that the call names.
    path: PathBuf,
    since: Instant,
    until: Until,
}

#[derive(Clone, Copy)]
enum Until {
    /// This racer has stopped working.
    Stopped(Racer),
    /// The others have had their look at the file that was stopped in this turn.
    Shown(u32),
}

/// How far a call takes the file that it fills.
#[derive(Clone, Copy, Default)]
struct Progress {
    is_first: bool,
    is_middle: bool,
}

/// A call that is made twice, with the stop between.
struct Split {
    call: Syscall,
    /// The bytes that the first call writes.
    head: u64,
    /// The edits of the second call.
    rest: Vec<Edit>,
    is_resumed: bool,
}

impl RaceForCache {
    pub fn new(race: &Race) -> Self {
        Self {
            race: Race {
                path: canonical(&race.path),
                sizes: race
                    .sizes
                    .iter()
                    .map(|(path, &size)| (canonical(path), size))
                    .collect(),
                ..race.clone()
            },
            racers: BTreeMap::new(),
            turn: 0,
            next_look: Instant::now(),
            waits: HashMap::new(),
            splits: HashMap::new(),
        }
    }

    fn racer_of(&self, member: &Member) -> Option<Racer> {
        member.is_in_rank().then(|| self.race.job + member.rank())
    }

    fn with_board<T>(
        &mut self,
        fault: &mut FaultHandle<'_, '_>,
        change: impl FnOnce(&mut Self, &mut Board, &mut FaultHandle<'_, '_>) -> T,
    ) -> Option<T> {
        let file = self.race.board.clone();
        let changed = Board::update(&file, |board| change(self, board, fault));
        let fail = |error| fault.run.failure = Some(Error::writing(&file)(error));
        changed.map_err(fail).ok()
    }

    fn hold(&mut self, call: &Call<'_>, racer: Racer, until: Until, edits: Vec<Edit>) -> Action {
        let since = Instant::now();
        let wait = Wait {
            racer,
            process: call.thread.pid(),
            path: call.target().map(|it| it.path.clone()).unwrap_or_default(),
            since,
            until,
        };
        self.waits.insert(call.thread.tid(), wait);
        Action::Hold(edits)
    }

    fn meet(
        &mut self,
        call: &Call<'_>,
        file: &Location,
        progress: Progress,
        racer: Racer,
        board: &mut Board,
        fault: &mut FaultHandle<'_, '_>,
    ) -> Option<Action> {
        if matches!(board.status(racer), Status::Idle | Status::Away) {
            board.racers.insert(racer, Status::Working);
        }
        let operation = call.operation()?;
        let fills = progress.is_middle || matches!(operation, Operation::Rename | Operation::Link);
        let is_cold = file.metadata().is_none() || fills;
        if !is_cold && !board.files.contains_key(&key(&file.path)) {
            return None;
        }
        let entry = board.files.entry(key(&file.path)).or_insert(Entry {
            first: racer,
            ..Entry::default()
        });
        let is_new = entry.named_by.insert(racer);
        let is_second_writer = entry.filled_by.is_some_and(|it| it != racer);
        if fills {
            entry.filled_by.get_or_insert(racer);
        }
        let (first, is_filled) = (entry.first, entry.filled_by.is_some());
        let is_shared = entry.named_by.len() > 1;
        // A folder or a lock file is shared too, while its maker is in mid-file.
        let is_unfinished =
            file.metadata().is_some() && matches!(board.status(first), Status::Writing(_));
        let is_hit = is_shared && (is_filled || is_unfinished);
        if is_hit {
            fault.hits(call.thread, call.number.name(), file.path.display());
        }

        let may_stop = fault.is_real() && board.turn < Race::MOST_FILES;
        // The first writer will go on behind a hole, which half of the same data would fill.
        if may_stop && is_second_writer && progress.is_first {
            let turn = board.stop(racer);
            return Some(self.hold(call, racer, Until::Shown(turn), Vec::new()));
        }
        if may_stop && progress.is_middle {
            // A call that only gives a file its size, to be filled through a mapping, is made twice.
            let store = Store::of(call);
            let head = store.as_ref().map_or(0, |it| it.part(it.length / 2));
            let split = Split {
                call: **call,
                head,
                rest: store
                    .as_ref()
                    .map_or_else(Vec::new, |it| it.continued(call, head)),
                is_resumed: false,
            };
            self.splits.insert(call.thread.tid(), split);
            return Some(Action::Hold(
                store.map_or_else(Vec::new, |it| it.shortened(head)),
            ));
        }
        if is_new && first != racer && !(is_filled && fault.is_real()) {
            if board.status(racer) == Status::Working {
                board.racers.insert(racer, Status::Following);
            }
            return Some(self.hold(call, racer, Until::Stopped(first), Vec::new()));
        }
        // A hit that is not held would count as a refusal.
        is_hit.then(|| Action::Hold(Vec::new()))
    }

    /// Says on the board which of this supervisor's racers are idle or have ended.
    fn report(&mut self, board: &mut Board, fault: &FaultHandle<'_, '_>) {
        if std::mem::replace(&mut self.turn, board.turn) != board.turn {
            self.racers
                .values_mut()
                .for_each(|it| *it = Idleness::default());
        }
        let mut threads = BTreeMap::<_, Vec<_>>::new();
        for member in fault.run.tree.living() {
            let own = fault.run.tracer.threads_of(member.pid);
            let all = threads.entry(self.racer_of(member)).or_default();
            all.extend(own.into_iter().map(|thread| (member.pid, thread)));
        }
        let is_due = board.has_a_wait() && self.next_look <= Instant::now();
        for (&racer, idleness) in &mut self.racers {
            let status = match (threads.get(&Some(racer)), board.status(racer)) {
                (None, _) => Status::Ended,
                (Some(_), Status::Ended) => Status::Working,
                (Some(threads), Status::Working | Status::Idle) if is_due => {
                    match idleness.look(threads) {
                        true => Status::Idle,
                        false => Status::Working,
                    }
                }
                (Some(_), status) => status,
            };
            board.racers.insert(racer, status);
        }
        if is_due {
            self.next_look = Instant::now() + TICK;
        }
    }

    fn release(&mut self, board: &mut Board, fault: &mut FaultHandle<'_, '_>) {
        let count = self.race.racers;
        for (thread, wait) in std::mem::take(&mut self.waits) {
            let is_over = match wait.until {
                Until::Stopped(first) => board.status(first) != Status::Working,
                Until::Shown(turn) => board.has_shown(wait.racer, turn, count),
            };
            let patience = self.race.patience_after(board.timeouts);
            if !is_over && wait.since.elapsed() < patience {
                self.waits.insert(thread, wait);
                continue;
            }
            if !is_over {
                board.time_out(count);
            } else if let Until::Stopped(first) = wait.until
                && matches!(board.status(first), Status::Writing(_))
                && wait.path.exists()
            {
                fault.hits(wait.process, "a look", wait.path.display());
            }
            if patience < LEAST_PATIENCE && fault.is_real() {
                let what = "`cache-race` has lost track of the ranks, which spin on each other \
                            too often: give it the cache's own folder as `path`";
                fault.run.gap(what.into(), false);
            }
            board.racers.insert(wait.racer, Status::Working);
            self.racers.insert(wait.racer, Idleness::default());
        }
    }
}

impl Injector for RaceForCache {
    fn traps(&self) -> Vec<Trap> {
        traps_for(|it| it.takes_path() || matches!(it, Operation::Write | Operation::Lock))
    }

    fn on_start(&mut self, start: &mut Start<'_>, fault: &mut FaultHandle<'_, '_>) {
        if let Some(member) = fault.run.tree.get(start.pid)
            && let Some(racer) = self.racer_of(member)
        {
            self.racers.entry(racer).or_default();
            // With no control, only the launcher tells how many ranks are still to start.
            self.race.racers = self.race.racers.max(member.local_ranks as u32);
        }
    }

    fn on_call(&mut self, call: &Call<'_>, fault: &mut FaultHandle<'_, '_>) -> Option<Action> {
        let racer = self.racer_of(fault.run.tree.get(call.thread.pid())?)?;
        let split = self.splits.get_mut(&call.thread.tid());
        if let Some(split) = split.filter(|split| split.call == **call) {
            split.is_resumed = true;
            let edits = std::mem::take(&mut split.rest);
            let turn = self.with_board(fault, |_, board, _| board.stop(racer))?;
            return Some(self.hold(call, racer, Until::Shown(turn), edits));
        }
        let operation = call.operation()?;
        let file = match operation {
            Operation::Rename | Operation::Link => call.targets().last()?,
            _ => call.target()?,
        };
        let is_cached = file.is_within(&self.race.path);
        if is_cached || operation == Operation::Lock {
            let idleness = self.racers.entry(racer).or_default();
            idleness.on_call(key(&file.path));
        }
        if !is_cached || !(operation.takes_path() || operation == Operation::Write) {
            return None;
        }
        let length = file.metadata().filter(|it| it.is_file()).map(|it| it.len());
        let size = self.race.sizes.get(&file.path).copied();
        let progress = match (operation, length) {
            (Operation::Write | Operation::Truncate, Some(length)) => Some(Progress {
                is_first: length == 0 && is_in_the_middle(call, 0, None),
                is_middle: is_in_the_middle(call, length, size),
            }),
            (Operation::Write, None) => return None,
            _ => None,
        };
        if progress.is_some_and(|it| !it.is_first && !it.is_middle) {
            return None;
        }
        self.with_board(fault, |this, board, fault| {
            this.meet(
                call,
                file,
                progress.unwrap_or_default(),
                racer,
                board,
                fault,
            )
        })?
    }

    fn on_return(&mut self, exit: &mut Exit, _: &mut FaultHandle<'_, '_>) {
        let split = self.splits.get(&exit.tid());
        let Some(split) = split.filter(|split| split.call == *exit.call()) else {
            return;
        };
        match (split.is_resumed, exit.result()) {
            (false, Ok(head)) if head == split.head => return exit.repeat(),
            (true, Ok(rest)) => exit.set_result(Ok(split.head + rest)),
            (true, Err(_)) if split.head > 0 => exit.set_result(Ok(split.head)),
            _ => {}
        }
        self.splits.remove(&exit.tid());
    }

    fn holds(&self, thread: Pid) -> bool {
        self.waits.contains_key(&thread)
    }

    fn on_tick(&mut self, fault: &mut FaultHandle<'_, '_>) -> Option<Instant> {
        self.with_board(fault, |this, board, fault| {
            this.report(board, fault);
            this.release(board, fault);
            let is_busy = board.has_a_wait() || !this.waits.is_empty();
            Instant::now() + if is_busy { TICK } else { QUIET_TICK }
        })
    }
}

/// The supervisor may be gone before its next tick.
impl Drop for RaceForCache {
    fn drop(&mut self) {
        let ended = self.racers.keys().map(|&racer| (racer, Status::Ended));
        let _ = Board::update(&self.race.board, |board| board.racers.extend(ended));
    }
}

fn key(path: &Path) -> u64 {
    BuildHasherDefault::<DefaultHasher>::new().hash_one(path)
}

/// Whether the call takes a file past half of `size`. With no size to go by, the first one counts.
fn is_in_the_middle(call: &Call<'_>, length: u64, size: Option<u64>) -> bool {
    let end = match (sys::Truncate::of(call), Store::of(call)) {
        (Some(truncate), _) => *truncate.length,
        (None, Some(store)) => store.offset.unwrap_or(length).saturating_add(store.length),
        (None, None) => return false,
    };
    (length..end).contains(&size.map_or(0, |size| size / 2))
}
