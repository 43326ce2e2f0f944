//! A thread block, whose groups take turns on one worker.

use super::barrier::Barriers;
use super::grid::Grid;
use super::group::Group;
use super::runner::Runner;
use super::worker::{Trapped, Worker, grow};
use crate::TrapKind;
use crate::lanes::LANES;
use crate::registers::{LINE, Line};

/// After this many turns that ended in polling global memory, other blocks get theirs.
const PATIENCE: u32 = 4;

#[derive(Default)]
pub struct Block<'a> {
    state: BlockState,
    /// Those that have started and not finished.
    #[expect(
        clippy::vec_box,
        reason = "a group is large, and moves from list to list"
    )]
    groups: Vec<Box<Group<'a>>>,
    started: usize,
}

/// What a block's groups share.
#[derive(Default)]
pub struct BlockState {
    pub index: [u32; 3],
    pub shared: Vec<Line>,
    pub barriers: Barriers,
    pub live_threads: u32,
    pub idle_turns: u32,
}

#[derive(PartialEq, Eq)]
pub enum Progress {
    Finished,
    /// It seems to need another block, or the host.
    Waiting,
}

impl<'a> Block<'a> {
    pub fn start(&mut self, grid: &Grid<'_>, number: u64) -> Result<(), TrapKind> {
        self.state.index = grid.block_index(number);
        self.state.barriers = Barriers::default();
        self.state.live_threads = grid.threads as u32;
        self.started = 0;
        grow(
            &mut self.state.shared,
            grid.shared_bytes.div_ceil(LINE),
            Line::default(),
        )
    }

    pub fn run(&mut self, worker: &mut Worker<'a>) -> Trapped<Progress> {
        let block = &mut self.state;
        block.idle_turns = 0;
        while self.started * LANES < worker.grid.threads {
            let mut group = worker.spare_groups.pop().unwrap_or_default();
            Runner {
                worker,
                block,
                group: &mut group,
            }
            .start(self.started)?;
            self.started += 1;
            let home = if group.live == 0 {
                &mut worker.spare_groups
            } else {
                &mut self.groups
            };
            home.push(group);
        }
        while !self.groups.is_empty() {
            block.barriers.release(block.live_threads, &mut self.groups);
            if self.groups.iter().all(|group| !group.can_run()) {
                return Err(Runner {
                    worker,
                    block,
                    group: &mut self.groups[0],
                }
                .deadlock());
            }
            if block.idle_turns >= PATIENCE {
                return Ok(Progress::Waiting);
            }
            for group in &mut self.groups {
                Runner {
                    worker,
                    block,
                    group,
                }
                .resume()?;
            }
            worker
                .spare_groups
                .extend(self.groups.extract_if(.., |group| group.live == 0));
        }
        Ok(Progress::Finished)
    }
}
