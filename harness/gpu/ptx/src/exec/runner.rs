//! Runs a group's strands: control flow, reconvergence and fairness.

use std::mem;
use std::ops::ControlFlow;

use super::block::BlockState;
use super::group::{Fairness, Group, Strand, Wait};
use super::worker::{Trapped, Worker};
use crate::alu::Subnormals;
use crate::code::{Control, End, LocationId};
use crate::lanes::{self, LANES, Mask};
use crate::registers::Active;
use crate::{SourceLine, Trap, TrapKind};

/// A group gives way after this many reads that may be waiting for a write.
const POLLS_PER_TURN: u32 = 16;
/// This many loop iterations count as one such read.
const ITERATIONS_PER_POLL: u32 = 4096;
const MAX_SOURCE_LINES: usize = 32;

pub struct Runner<'r, 'a> {
    pub worker: &'r mut Worker<'a>,
    pub block: &'r mut BlockState,
    pub group: &'r mut Group<'a>,
}

/// A trap, and the lane that it stopped.
pub struct LaneTrap(Box<(TrapKind, usize)>);

pub type Step<T = ()> = Result<T, LaneTrap>;

impl LaneTrap {
    #[cold]
    pub fn new(kind: TrapKind, lane: usize) -> Self {
        Self(Box::new((kind, lane)))
    }
}

impl Runner<'_, '_> {
    /// Makes the group the block's `number`th, and gives it a turn.
    pub fn start(&mut self, number: usize) -> Trapped {
        let grid = self.worker.grid;
        let threads = (grid.threads - number * LANES).min(LANES);
        self.group.number = number;
        self.group.live = Mask::MAX >> (LANES - threads);
        self.group.fairness = Fairness::default();
        let strand = self.push_frame(grid.kernel.function, self.group.live, None);
        let strand = strand.and_then(|strand| self.attach_thread_file(strand).map(|()| strand));
        let strand = strand.map_err(|trap| self.trap(trap, None))?;
        self.group.ready.push(strand);
        self.resume()
    }

    /// Runs until every lane has finished or waits, or until it is another group's turn.
    pub fn resume(&mut self) -> Trapped {
        self.group.wake(Wait::Turn, Mask::MAX);
        while let Some(strand) = self.group.ready.pop() {
            if self.follow(strand)?.is_break() {
                break;
            }
        }
        Ok(())
    }

    /// Runs a strand for as long as it is the first in line, within one frame.
    fn follow(&mut self, mut strand: Strand) -> Trapped<ControlFlow<()>> {
        let frame = &mut self.group.frames[strand.frame as usize];
        let (code, file) = (frame.code, frame.file());
        let mut active = Active::new(file, strand.frame as usize);
        self.group.fairness.ran |= strand.lanes;
        loop {
            let block = &code.blocks[strand.block as usize];
            active.set_lanes(strand.lanes, self.group.frames[active.frame].lanes);
            for op in &block.ops {
                // SAFETY: the operation belongs to the function whose registers `active` holds.
                if let Err(trap) = unsafe { self.execute(op, &active) } {
                    return Err(self.trap(trap, Some((strand.frame, op.location))));
                }
            }

            let (end, from) = (&block.end, strand.block);
            let here = Some((strand.frame, end.location));
            match end.control {
                Control::Jump => strand.block = end.next[0],
                Control::Branch => {
                    // SAFETY: a branch's input is a predicate.
                    let condition = unsafe { active.file.get(end.inputs[0]).mask() };
                    strand = self.branch(strand, end, condition);
                }
                Control::Warp(kind) => {
                    strand.block = end.next[0];
                    // SAFETY: as for the operations.
                    if !unsafe { self.arrive_in_warp(strand, kind, &end.inputs, &active.file) } {
                        return Ok(ControlFlow::Continue(()));
                    }
                }
                _ => {
                    // SAFETY: as for the operations.
                    unsafe { self.leave(strand, end, &active) }
                        .map_err(|trap| self.trap(trap, here))?;
                    return Ok(ControlFlow::Continue(()));
                }
            }
            if strand.block <= from {
                self.count_iteration(strand)
                    .map_err(|trap| self.trap(trap, here))?;
                if self.group.fairness.polls >= POLLS_PER_TURN {
                    return self.give_way(strand).map_err(|trap| self.trap(trap, here));
                }
            }
            if self
                .group
                .ready
                .last()
                .is_some_and(|next| next.frame == strand.frame && next.block <= strand.block)
            {
                self.group.make_ready(strand);
                return Ok(ControlFlow::Continue(()));
            }
        }
    }

    /// Returns the lanes that go to the lower block, and queues the others.
    #[inline(always)]
    fn branch(&mut self, strand: Strand, end: &End, condition: Mask) -> Strand {
        let taken = Strand {
            lanes: strand.lanes & condition,
            block: end.next[0],
            ..strand
        };
        let other = Strand {
            lanes: strand.lanes & !condition,
            block: end.next[1],
            ..strand
        };
        if taken.lanes == 0 {
            return other;
        }
        if other.lanes == 0 {
            return taken;
        }
        let (low, high) = if taken.block < other.block {
            (taken, other)
        } else {
            (other, taken)
        };
        let next = &self.group.frames[high.frame as usize].code.blocks[high.block as usize];
        if next.ops.is_empty() && matches!(next.end.control, Control::Exit) {
            // Sooner is better: no write has to spare these lanes any more.
            self.exit(high);
        } else {
            self.group.make_ready(high);
        }
        low
    }

    /// # Safety
    ///
    /// `end` must belong to the function whose registers `active` holds.
    unsafe fn leave(&mut self, strand: Strand, end: &End, active: &Active) -> Step {
        let after = Strand {
            block: end.next.first().copied().unwrap_or(0),
            ..strand
        };
        // SAFETY: lowering gave each kind of end the inputs that it reads.
        unsafe {
            match end.control {
                Control::Jump | Control::Branch | Control::Warp(_) => {
                    unreachable!("the caller runs these")
                }
                Control::Exit => self.exit(strand),
                Control::Call(function) => {
                    self.call(strand, function, &end.inputs, &active.file)?
                }
                Control::CallIndirect => self.call_indirect(strand, &end.inputs, &active.file)?,
                Control::CallBuiltin(builtin) => {
                    self.worker.flushing.require(Subnormals::Keep);
                    self.call_builtin(builtin, end, active)?;
                    self.group.make_ready(after);
                }
                Control::Return => self.return_from(strand, &end.inputs, &active.file),
                Control::Barrier { waits } => {
                    self.arrive_at_barrier(after, waits, &end.inputs, &active.file)
                }
                Control::Trap(ref kind) => {
                    return Err(LaneTrap::new((**kind).clone(), lanes::first(strand.lanes)));
                }
            }
        }
        Ok(())
    }

    fn exit(&mut self, strand: Strand) {
        self.group.live &= !strand.lanes;
        self.block.live_threads -= strand.lanes.count_ones();
        let mut frame = strand.frame;
        while let Some((caller, _)) = self.group.vacate(frame, strand.lanes) {
            frame = caller;
        }
        self.settle_warps();
    }

    #[inline(always)]
    pub fn count_iteration(&mut self, strand: Strand) -> Step {
        let fairness = &mut self.group.fairness;
        fairness.iterations = fairness.iterations.wrapping_add(1);
        if fairness.iterations.is_multiple_of(ITERATIONS_PER_POLL) {
            self.note_poll(false);
            return self.check_in(strand);
        }
        Ok(())
    }

    pub fn note_poll(&mut self, global: bool) {
        let fairness = &mut self.group.fairness;
        fairness.polls = fairness.polls.saturating_add(1);
        fairness.polled_global |= global;
    }

    fn check_in(&self, strand: Strand) -> Step {
        self.worker
            .check_in()
            .map_err(|kind| LaneTrap::new(kind, lanes::first(strand.lanes)))
    }

    /// Lets other groups run. Only lanes that have waited for a whole turn get past the strand,
    /// since they may hold its lock: passing it breaks up a warp that old code expects to be whole.
    #[cold]
    fn give_way(&mut self, strand: Strand) -> Step<ControlFlow<()>> {
        self.check_in(strand)?;
        let iterations = self.group.fairness.iterations;
        let turn = mem::replace(
            &mut self.group.fairness,
            Fairness {
                iterations,
                ..Fairness::default()
            },
        );
        self.block.idle_turns += u32::from(turn.polled_global);
        if self
            .group
            .ready
            .iter()
            .any(|other| other.lanes & !turn.ran != 0)
        {
            self.group.parked.push((strand, Wait::Turn));
            return Ok(ControlFlow::Continue(()));
        }
        self.group.make_ready(strand);
        Ok(ControlFlow::Break(()))
    }

    pub fn deadlock(&self) -> Box<Trap> {
        let (strand, _) = self.group.parked[0];
        let blocks = &self.group.frames[strand.frame as usize].code.blocks;
        let waited_at = blocks.iter().map(|block| &block.end).find(|end| {
            matches!(end.control, Control::Barrier { .. } | Control::Warp(_))
                && end.next == [strand.block]
        });
        let trap = LaneTrap::new(TrapKind::Deadlock, lanes::first(strand.lanes));
        self.trap(
            trap,
            Some((strand.frame, waited_at.and_then(|end| end.location))),
        )
    }

    /// Tells the device of a launch's first division by zero.
    #[cold]
    pub fn note_division(&self, lane: usize, frame: u32, location: LocationId) {
        let grid = self.worker.grid;
        grid.divided_by_zero.call_once(|| {
            let division = LaneTrap::new(TrapKind::DivisionByZero, lane);
            let division = self.trap(division, Some((frame, location)));
            grid.launch.device.divided_by_zero(*division);
        });
    }

    #[cold]
    fn trap(&self, LaneTrap(trap): LaneTrap, mut place: Option<(u32, LocationId)>) -> Box<Trap> {
        let (grid, (kind, lane)) = (self.worker.grid, *trap);
        let tables = grid.kernel.module.tables();
        let mut source = Vec::new();
        while let Some((frame, mut location)) = place.filter(|_| source.len() < MAX_SOURCE_LINES) {
            let frame = &self.group.frames[frame as usize];
            let files = &tables.units[tables.functions[frame.function].unit].0.files;
            while let Some(at) = location.map(|id| &frame.code.locations[id as usize]) {
                source.extend(files.get(&at.file).map(|file| SourceLine {
                    file: file.clone(),
                    line: at.line,
                }));
                location = at.inlined_at;
            }
            place = frame.caller.map(|(caller, block)| {
                (
                    caller,
                    self.group.frames[caller as usize].code.blocks[block as usize]
                        .end
                        .location,
                )
            });
        }
        let thread = grid.thread_indices[self.group.number]
            .each_ref()
            .map(|axis| axis[lane]);
        Box::new(Trap {
            kind,
            kernel: grid.kernel.name().into(),
            block: self.block.index,
            thread,
            source,
        })
    }
}
