//! The MPI calls. MPI itself ends the job, in its own words, if one of them fails.

use std::thread;
use std::time::{Duration, Instant};

use mini_common::{Error, Result};
use mpi::Threading;
use mpi::collective::SystemOperation;
use mpi::environment::Universe;
use mpi::point_to_point::send_receive_into_with_tags;
use mpi::topology::SimpleCommunicator;
use mpi::traits::{Communicator, CommunicatorCollectives, Destination, Source};

use super::pulse::Pulse;

/// MPI counts in 32 bits.
const LONGEST_MESSAGE: usize = 1 << 30;
/// A receive with no tag would also take the pulse's beats.
const TAG: i32 = 0;
/// A rank that has waited for this long starts to sleep.
const PATIENCE: Duration = Duration::from_millis(1);

pub struct Link {
    world: SimpleCommunicator,
    /// This comes before the universe, so that it is dropped first.
    _pulse: Option<Pulse>,
    /// Calls `MPI_Finalize` when dropped.
    _universe: Universe,
}

impl Link {
    /// With a `rank_timeout`, a rank that is silent for so many seconds ends the job.
    pub fn start(rank_timeout: Option<u32>) -> Result<Self> {
        let wanted = rank_timeout.map_or(Threading::Funneled, |_| Threading::Multiple);
        let (universe, threading) = mpi::initialize_with_threading(wanted).ok_or_else(|| {
            Error::new(
                "MPI has been started already",
                "unload any tool that calls MPI_Init",
            )
        })?;
        let world = universe.world();
        let is_watched = threading == Threading::Multiple && world.size() > 1;
        let pulse = rank_timeout.filter(|_| is_watched).map(Pulse::start);
        Ok(Self {
            world,
            _pulse: pulse.transpose()?,
            _universe: universe,
        })
    }

    /// This rank, and for each rank the lowest one on its node.
    pub fn placement(&self) -> (usize, Vec<usize>) {
        let rank = self.world.rank() as usize;
        let mut nodes = vec![0; self.world.size() as usize];
        let node = min(&self.world.split_shared(0), rank);
        self.world.all_gather_into(&node, &mut nodes[..]);
        (rank, nodes)
    }

    pub fn min(&self, value: usize) -> usize {
        min(&self.world, value)
    }

    pub fn all_gather(&self, mine: &[u8], all: &mut [u8]) {
        self.world.all_gather_into(mine, all);
    }

    pub fn shift(&self, leaving: &[u8], to: usize, arriving: &mut [u8], from: usize) {
        let [to, from] = [to, from].map(|rank| self.world.process_at_rank(rank as i32));
        send_receive_into_with_tags(leaving, &to, TAG, arriving, &from, TAG);
    }

    pub fn send(&self, bytes: &[u8], to: usize) {
        for part in bytes.chunks(LONGEST_MESSAGE) {
            self.world
                .process_at_rank(to as i32)
                .send_with_tag(part, TAG);
        }
    }

    pub fn receive(&self, bytes: &mut [u8], from: usize) {
        for part in bytes.chunks_mut(LONGEST_MESSAGE) {
            self.world
                .process_at_rank(from as i32)
                .receive_into_with_tag(part, TAG);
        }
    }
}

/// MPI's own wait spins, which takes the cores from a rank that compiles or writes for the others.
/// This one sleeps for a small share of the time waited so far, and so ends only a little later.
fn min(ranks: &SimpleCommunicator, value: usize) -> usize {
    let (value, mut lowest) = (value as i64, 0_i64);
    mpi::request::scope(|scope| {
        let mut request =
            ranks.immediate_all_reduce_into(scope, &value, &mut lowest, SystemOperation::min());
        let start = Instant::now();
        while let Err(pending) = request.test() {
            request = pending;
            let waited = start.elapsed();
            if waited > PATIENCE {
                thread::sleep((waited / 32).min(5 * PATIENCE));
            }
        }
    });
    lowest as usize
}
