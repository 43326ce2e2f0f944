//! One host thread's share of a launch.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use super::block::{Block, Progress};
use super::float_mode::Flushing;
use super::grid::{Grid, unplaced};
use super::group::Group;
use super::memory::RegionCache;
use crate::registers::{Class, Line};
use crate::{Trap, TrapKind};

/// How many waiting blocks a worker holds, unless the launch is cooperative.
const MAX_RESIDENT: usize = 64;
/// A launch calls for helpers at once if it has this many threads, or else once it has run this long.
const SHARED_THREADS: u64 = 16_384;
const SHARED_AFTER: Duration = Duration::from_micros(30);

pub type Trapped<T = ()> = Result<T, Box<Trap>>;

pub struct Worker<'a> {
    pub grid: &'a Grid<'a>,
    pub regions: RegionCache,
    pub flushing: Flushing,
    /// For each group of a block, what the kernel's thread prelude has computed.
    pub thread_files: Vec<Vec<Line>>,
    /// Holds a result on its way to a masked write.
    pub scratch: Box<[Line; 1 + Class::B64.lines()]>,
    /// Finished groups, whose memory is still in the cache.
    #[expect(
        clippy::vec_box,
        reason = "a group is large, and moves from list to list"
    )]
    pub spare_groups: Vec<Box<Group<'a>>>,
    recruit: &'a dyn Fn(),
    started: Instant,
}

impl<'a> Worker<'a> {
    pub fn new(grid: &'a Grid<'a>, recruit: &'a dyn Fn()) -> Box<Self> {
        Box::new(Self {
            grid,
            regions: RegionCache::default(),
            flushing: Flushing::OFF,
            thread_files: Vec::new(),
            scratch: Box::new([Line::default(); _]),
            spare_groups: Vec::new(),
            recruit,
            started: Instant::now(),
        })
    }

    /// Runs one block at a time. A block that waits for another is set aside, so that more can start.
    pub fn run(&mut self) -> Trapped {
        let grid = self.grid;
        if grid.total_threads() >= SHARED_THREADS {
            (self.recruit)();
        }
        let mut claimed = grid.claim();
        let (mut waiting, mut spare) = (VecDeque::<Block<'a>>::new(), Block::default());
        while !claimed.is_empty() || !waiting.is_empty() {
            let has_room = waiting.len() < MAX_RESIDENT || grid.launch.cooperative;
            if has_room && let Some(number) = claimed.next() {
                spare
                    .start(grid, number)
                    .map_err(|kind| unplaced(grid.kernel, kind))?;
                if spare.run(self)? == Progress::Waiting {
                    waiting.push_back(std::mem::take(&mut spare));
                }
                if claimed.is_empty() {
                    claimed = grid.claim();
                    self.check_in()
                        .map_err(|kind| unplaced(grid.kernel, kind))?;
                }
            } else {
                std::thread::yield_now();
            }
            if let Some(mut block) = waiting.pop_front()
                && block.run(self)? == Progress::Waiting
            {
                waiting.push_back(block);
            }
        }
        Ok(())
    }

    /// What a worker must do now and then, however long its block takes.
    pub fn check_in(&self) -> Result<(), TrapKind> {
        if self.grid.has_trapped() || self.grid.launch.device.cancelled() {
            return Err(TrapKind::Cancelled);
        }
        if self.grid.has_unclaimed() && self.started.elapsed() > SHARED_AFTER {
            (self.recruit)();
        }
        Ok(())
    }
}

/// Lengthens a buffer, where the host may have been told to refuse.
pub fn grow<T: Copy>(buffer: &mut Vec<T>, length: usize, fill: T) -> Result<(), TrapKind> {
    if let Some(more @ 1..) = length.checked_sub(buffer.len()) {
        buffer
            .try_reserve(more)
            .map_err(|_| TrapKind::OutOfHostMemory)?;
        buffer.resize(length, fill);
    }
    Ok(())
}
