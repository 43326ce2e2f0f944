//! One launch: what its workers share.

use std::ops::Range;
use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Once, OnceLock};

use super::float_mode::DefaultFloatMode;
use super::pool;
use super::warp::{self, MeetFn};
use super::worker::Worker;
use crate::alu::logic::{self, MergeFn};
use crate::lanes::LANES;
use crate::module::Footprint;
use crate::registers::{Class, LINE, Line};
use crate::{Kernel, Launch, Region, Trap, TrapKind, window};

const MAX_THREADS: u64 = 1024;
const MAX_SHARED_BYTES: u64 = 1 << 20;
/// Workers claim blocks in runs of up to this many threads.
const CLAIM_THREADS: u64 = 4096;

pub struct Grid<'a> {
    pub kernel: &'a Kernel,
    pub launch: &'a Launch<'a>,
    pub footprint: &'a Footprint,
    pub threads: usize,
    pub shared_bytes: usize,
    /// `%tid`, for each group of a block and each axis.
    pub thread_indices: Vec<[[u32; LANES]; 3]>,
    /// Indexed by [`Class`].
    pub merges: [MergeFn; 3],
    pub meet: MeetFn,
    pub divided_by_zero: Once,
    parameters: Vec<Line>,
    parameter_bytes: u64,
    workspace: Workspace,
    blocks: u64,
    workers: u64,
    claimed: AtomicU64,
    trap: OnceLock<Trap>,
}

#[derive(Default)]
#[repr(align(64))]
struct Workspace([AtomicU64; 8]);

#[expect(clippy::result_large_err, reason = "returned once for a whole launch")]
pub fn run(kernel: &Kernel, launch: &Launch<'_>) -> Result<(), Trap> {
    let _mode = DefaultFloatMode::enter();
    let grid = catch(|| Grid::new(kernel, launch)).and_then(|grid| grid);
    let grid = grid.map_err(|kind| unplaced(kernel, kind))?;
    let work = |recruit: &dyn Fn()| {
        let trap = match catch(|| Worker::new(&grid, recruit).run()) {
            Ok(Ok(())) => return,
            Ok(Err(trap)) => *trap,
            Err(kind) => unplaced(kernel, kind),
        };
        _ = grid.trap.set(trap);
    };
    let help = || {
        let _mode = DefaultFloatMode::enter();
        work(&|| {});
    };
    pool::scope(grid.workers as usize - 1, &help, work);
    grid.trap.into_inner().map_or(Ok(()), Err)
}

/// A bug here is a limit of the executor, and must not look like the program's crash.
fn catch<T>(work: impl FnOnce() -> T) -> Result<T, TrapKind> {
    let result = panic::catch_unwind(AssertUnwindSafe(work));
    result.map_err(|_| TrapKind::Unsupported("kernel: the executor failed".into()))
}

/// A trap that no one thread caused.
pub fn unplaced(kernel: &Kernel, kind: TrapKind) -> Trap {
    Trap {
        kind,
        kernel: kernel.name().into(),
        block: [0; 3],
        thread: [0; 3],
        source: Vec::new(),
    }
}

fn volume(extents: [u32; 3]) -> u64 {
    extents.iter().fold(1, |volume: u64, &extent| {
        volume.saturating_mul(extent.into())
    })
}

impl<'a> Grid<'a> {
    fn new(kernel: &'a Kernel, launch: &'a Launch<'a>) -> Result<Self, TrapKind> {
        let footprint = kernel.footprint();
        let (threads, blocks) = (volume(launch.block), volume(launch.grid));
        let shared_bytes = match launch.dynamic_shared {
            0 => footprint.static_end.into(),
            dynamic => u64::from(footprint.dynamic_shared) + u64::from(dynamic),
        };
        let refuse = |reason| Err(TrapKind::BadLaunch(reason));
        if !(1..=MAX_THREADS).contains(&threads) {
            return refuse("a block has 1 to 1,024 threads");
        }
        if !(1..1 << 63).contains(&blocks) {
            return refuse("a grid has at least one block, and fewer than 2^63");
        }
        if shared_bytes > MAX_SHARED_BYTES {
            return refuse("a block has at most 1 MiB of shared memory");
        }
        let Some(bytes) = launch.parameters.get(..kernel.parameter_bytes()) else {
            return refuse("too few bytes of parameters");
        };
        let mut parameters = vec![Line::default(); bytes.len().div_ceil(LINE)];
        for (line, bytes) in parameters.iter_mut().zip(bytes.chunks(LINE)) {
            line.0[..bytes.len()].copy_from_slice(bytes);
        }
        let isa = kernel.module.program().isa;
        Ok(Self {
            kernel,
            launch,
            footprint,
            threads: threads as usize,
            shared_bytes: shared_bytes as usize,
            thread_indices: thread_indices(launch.block, threads as usize),
            merges: Class::ALL.map(|class| isa.choose(logic::merge(class))),
            meet: isa.choose(warp::meet()),
            parameters,
            parameter_bytes: bytes.len() as u64,
            workspace: Workspace::default(),
            blocks,
            workers: blocks.min(pool::cores() as u64),
            claimed: AtomicU64::new(0),
            trap: OnceLock::new(),
            divided_by_zero: Once::new(),
        })
    }

    /// The next blocks to run. They go out in order, so a block may wait for an earlier one.
    pub fn claim(&self) -> Range<u64> {
        let left = self
            .blocks
            .saturating_sub(self.claimed.load(Ordering::Relaxed));
        let count =
            (left / (8 * self.workers)).clamp(1, CLAIM_THREADS / self.threads.max(LANES) as u64);
        let first = self.claimed.fetch_add(count, Ordering::Relaxed);
        first..(first + count).min(self.blocks)
    }

    pub fn block_index(&self, number: u64) -> [u32; 3] {
        let [width, height, _] = self.launch.grid.map(u64::from);
        [
            number % width,
            number / width % height,
            number / width / height,
        ]
        .map(|index| index as u32)
    }

    pub fn total_threads(&self) -> u64 {
        self.blocks.saturating_mul(self.threads as u64)
    }

    pub fn has_unclaimed(&self) -> bool {
        self.claimed.load(Ordering::Relaxed) < self.blocks
    }

    pub fn has_trapped(&self) -> bool {
        self.trap.get().is_some()
    }

    /// The bytes from `offset` to the next multiple of eight.
    pub fn parameter_word(&self, offset: usize) -> u64 {
        let word = self.parameters[offset / LINE].0.as_chunks().0[offset % LINE / 8];
        u64::from_le_bytes(word) >> (offset % 8 * 8)
    }

    pub fn parameter_region(&self) -> Region {
        Region {
            address: window::PARAMETERS,
            length: self.parameter_bytes,
            host: self.parameters.as_ptr().cast_mut().cast(),
            writable: false,
        }
    }

    pub fn global_region(&self, address: u64) -> Option<Region> {
        if !crate::RESERVED.contains(&address) {
            return self.launch.device.region(address);
        }
        self.launch.cooperative.then_some(Region {
            address: window::GRID_WORKSPACE,
            length: size_of::<Workspace>() as u64,
            host: self.workspace.0.as_ptr().cast_mut().cast(),
            writable: true,
        })
    }
}

fn thread_indices([width, height, _]: [u32; 3], threads: usize) -> Vec<[[u32; LANES]; 3]> {
    let mut groups = vec![[[0; LANES]; 3]; threads.div_ceil(LANES)];
    let (mut x, mut y, mut z) = (0, 0, 0);
    for rank in 0..threads {
        let ([xs, ys, zs], lane) = (&mut groups[rank / LANES], rank % LANES);
        (xs[lane], ys[lane], zs[lane]) = (x, y, z);
        x += 1;
        if x == width {
            (x, y) = (0, y + 1);
        }
        if y == height {
            (y, z) = (0, z + 1);
        }
    }
    groups
}
