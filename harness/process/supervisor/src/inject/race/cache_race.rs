//! Holds the calls of this supervisor's racers.

use std::collections::{BTreeMap, HashMap};
use std::time::{Duration, Instant};

use shakedown_faults::Race;
use shakedown_tracer::{Edit, Exit, Pid, Syscall, Trap};

use super::board::{Board, Racer, Status, key};
use super::forecast::Forecast;
use super::idleness::Idleness;
use super::journal::Journal;
use super::stops::{self, Stop};
use super::waits::{Until, Visit, Wait};
use crate::Error;
use crate::calls::{Call, Location, Operation, traps_for};
use crate::fault_handle::FaultHandle;
use crate::inject::space::Store;
use crate::inject::{Action, Injector, Start};
use crate::tree::Member;

/// How often the board is read while a racer waits, and otherwise.
const TICK: Duration = Duration::from_millis(15);
const QUIET_TICK: Duration = Duration::from_millis(60);

pub struct RaceForCache {
    pub(super) race: Race,
    pub(super) forecast: Forecast,
    pub(super) racers: BTreeMap<Racer, Idleness>,
    /// The board's turn when the racers were last looked at.
    turn: u32,
    journal: Journal,
    next_look: Instant,
    pub(super) waits: HashMap<Pid, Wait>,
    splits: HashMap<Pid, Split>,
    /// The calls whose threads stop once they have succeeded.
    makers: HashMap<Pid, Visit>,
    /// The last turn in which each racer found what a stopped writer had made.
    pub(super) finds: HashMap<Racer, u32>,
}

/// A call that is made twice, with the stop between.
struct Split {
    call: Syscall,
    visit: Visit,
    /// The bytes that the first call writes.
    head: u64,
    /// The edits of the second call.
    rest: Vec<Edit>,
    is_resumed: bool,
}

impl RaceForCache {
    pub fn new(race: &Race) -> Self {
        Self {
            race: race.clone(),
            forecast: Forecast::new(race),
            racers: BTreeMap::new(),
            turn: 0,
            journal: Journal::default(),
            next_look: Instant::now(),
            waits: HashMap::new(),
            splits: HashMap::new(),
            makers: HashMap::new(),
            finds: HashMap::new(),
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
        let mut journal = std::mem::take(&mut self.journal);
        let changed = journal.update(&file, |board| change(self, board, fault));
        self.journal = journal;
        let fail = |error| fault.run.failure = Some(Error::writing(&file)(error));
        changed.map_err(fail).ok()
    }

    /// `length` is that of the file, if the call writes to it.
    fn meet(
        &mut self,
        call: &Call<'_>,
        (file, length): (&Location, Option<u64>),
        visit: Visit,
        board: &mut Board,
        fault: &mut FaultHandle<'_, '_>,
    ) -> Option<Action> {
        let (racer, thread, order) = (visit.racer, call.thread.tid(), self.race.plan.order);
        if matches!(board.status(racer), Status::Idle | Status::Away) {
            board.racers.insert(racer, Status::Working);
        }
        let expected = self.forecast.of(&file.path);
        let mut stop = match length {
            Some(length) => stops::in_a_write(order, call, length, expected.and_then(|it| it.size)),
            None => stops::at_a_name(order, call, file, expected.as_ref(), board),
        };
        let fills = stops::places(call, file) || length.is_some() && stop.is_some();
        let is_missing = file.metadata().is_none() || visit.listed.is_some();
        if !is_missing && !fills && !board.files.contains_key(&visit.key) {
            return None;
        }
        let turn = board.turn;
        let entry = board.entry(visit.key);
        if entry.named_by.is_empty() {
            entry.path = file.path.to_string_lossy().into();
            (entry.first, entry.since) = (racer, turn);
        }
        let follows = entry.named_by.insert(racer) && entry.first != racer;
        entry.was_sought |= is_missing && call.creates().is_none();
        entry.is_written |= length.is_some();
        // The first writer will go on behind a hole, which half of the same data would fill.
        if length == Some(0) && entry.filled_by.is_some_and(|it| it != racer) {
            stop = Some(Stop::Before);
        }
        if fills {
            entry.filled_by.get_or_insert(racer);
        }
        let (first, was_stopped) = (entry.first, entry.was_stopped);
        let (is_shared, is_filled) = (entry.named_by.len() > 1, entry.filled_by.is_some());
        // A lock file is shared too, while its maker is stopped.
        let is_unfinished = !is_missing && matches!(board.status(first), Status::Writing(_));
        let is_hit = is_shared && (is_filled || is_unfinished);
        if is_hit {
            fault.hits(call.thread, call.number.name(), file.path.display());
        }

        let stop = stop.filter(|_| fault.is_real() && board.turn < self.race.most_stops());
        match stop {
            Some(Stop::Before) => {
                self.stop(thread, visit, board);
                return Some(Action::Hold(Vec::new()));
            }
            Some(Stop::Midway) => return Some(self.split(call, visit)),
            Some(Stop::After) => _ = self.makers.insert(thread, visit.clone()),
            None => {}
        }
        if follows && !(fills && fault.is_real()) {
            let until = match is_missing && self.awaits(&visit, board) {
                true => Some(Until::Made(first)),
                false => (!was_stopped).then_some(Until::Stopped(first)),
            };
            if let Some(until) = until {
                if board.status(racer) == Status::Working {
                    board.racers.insert(racer, Status::Following(0));
                }
                self.hold(thread, visit, until);
                return Some(Action::Hold(Vec::new()));
            }
            self.look(&visit, board, fault);
            return Some(Action::Hold(Vec::new()));
        }
        // A hit that is not held would count as a refusal.
        (is_hit || stop.is_some()).then(|| Action::Hold(Vec::new()))
    }

    fn split(&mut self, call: &Call<'_>, visit: Visit) -> Action {
        // A call that only gives a file its size, to be filled through a mapping, is made twice.
        let store = Store::of(call);
        let head = store.as_ref().map_or(0, |it| it.part(it.length / 2));
        let split = Split {
            call: **call,
            visit,
            head,
            rest: store
                .as_ref()
                .map_or_else(Vec::new, |it| it.continued(call, head)),
            is_resumed: false,
        };
        self.splits.insert(call.thread.tid(), split);
        Action::Hold(store.map_or_else(Vec::new, |it| it.shortened(head)))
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
}

impl Injector for RaceForCache {
    fn traps(&self) -> Vec<Trap> {
        use Operation::{List, Lock, Write};
        traps_for(|it| it.takes_path() || matches!(it, Write | Lock | List))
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
            let (thread, visit) = (call.thread.tid(), split.visit.clone());
            self.with_board(fault, |this, board, _| this.stop(thread, visit, board))?;
            return Some(Action::Hold(edits));
        }
        let operation = call.operation()?;
        let file = match operation {
            Operation::Rename | Operation::Link => call.targets().last()?,
            _ => call.target()?,
        };
        let is_cached = file.is_within(&self.forecast.cache);
        if is_cached || operation == Operation::Lock {
            let idleness = self.racers.entry(racer).or_default();
            idleness.on_call(key(&file.path));
        }
        if !is_cached {
            return None;
        }
        let mut visit = Visit {
            racer,
            process: call.thread.pid(),
            path: file.path.clone(),
            key: key(&file.path),
            listed: None,
        };
        let length = file.metadata().filter(|it| it.is_file()).map(|it| it.len());
        let length = match (operation, length) {
            (Operation::Write | Operation::Truncate, Some(length)) => {
                let size = self.forecast.of(&file.path).and_then(|it| it.size);
                let is_first = length == 0 && stops::end_of(call, 0) > 0;
                let order = self.race.plan.order;
                (is_first || stops::in_a_write(order, call, length, size).is_some())
                    .then_some(())?;
                Some(length)
            }
            (Operation::List, _) => {
                // A listing is a look for the next file that the folder will hold.
                let count = self.count_in(file);
                self.forecast.holds_more(&file.path, count).then_some(())?;
                (visit.key, visit.listed) = (key((&file.path, count)), Some(count));
                None
            }
            _ if operation.takes_path() => None,
            _ => return None,
        };
        self.with_board(fault, |this, board, fault| {
            this.meet(call, (file, length), visit, board, fault)
        })?
    }

    fn on_return(&mut self, exit: &mut Exit, fault: &mut FaultHandle<'_, '_>) {
        let thread = exit.tid();
        if let Some(visit) = self
            .makers
            .remove(&thread)
            .filter(|_| exit.result().is_ok())
        {
            self.with_board(fault, |this, board, _| this.stop(thread, visit, board));
        }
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
        let _ = self
            .journal
            .update(&self.race.board, |board| board.racers.extend(ended));
    }
}
