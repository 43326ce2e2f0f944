use std::cell::Cell;
use std::env;
use std::process::ExitCode;

use bytemuck::{Pod, bytes_of, cast_slice, cast_slice_mut};
use mini_common::{Error, Result, filled};

use super::link::Link;

/// A rank's answer to the roll call, unless it has failed and gives its number.
const WELL: usize = i32::MAX as usize;

pub struct World {
    /// `None` without a launcher: starting MPI would take longer than a small run.
    link: Option<Link>,
    /// The lowest rank that has failed, once a roll call has shown it.
    failed: Cell<Option<usize>>,
    pub rank: usize,
    /// For each rank, the lowest rank on its node.
    pub nodes: Vec<usize>,
}

impl World {
    pub fn join(rank_timeout: Option<u32>) -> Result<Self> {
        let launched = ["OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK"]
            .iter()
            .any(|name| env::var_os(name).is_some());
        let link = launched.then(|| Link::start(rank_timeout)).transpose()?;
        let (rank, nodes) = link.as_ref().map_or((0, vec![0]), Link::placement);
        Ok(Self {
            link,
            failed: Cell::new(None),
            rank,
            nodes,
        })
    }

    pub fn size(&self) -> usize {
        self.nodes.len()
    }

    pub fn is_root(&self) -> bool {
        self.rank == 0
    }

    /// The ranks on this node.
    pub fn node(&self) -> impl Iterator<Item = usize> {
        (0..self.size()).filter(|&rank| self.nodes[rank] == self.nodes[self.rank])
    }

    pub fn local_rank(&self) -> usize {
        self.node().take_while(|&rank| rank < self.rank).count()
    }

    /// Waits for all ranks, and fails if one of them has.
    pub fn roll_call(&self) -> Result<()> {
        self.answer(WELL);
        match self.failed.get() {
            None => Ok(()),
            Some(rank) => Err(Error::new(
                format!("rank {rank} has failed"),
                "see its message",
            )),
        }
    }

    fn answer(&self, answer: usize) {
        if self.failed.get().is_none() {
            let lowest = self.link.as_ref().map_or(answer, |link| link.min(answer));
            self.failed.set((lowest != WELL).then_some(lowest));
        }
    }

    /// Ends this rank's part in the job. Of the ranks that have failed, the lowest reports.
    pub fn conclude(&self, result: Result<()>) -> ExitCode {
        match result {
            Ok(()) => {
                self.answer(WELL);
                ExitCode::SUCCESS
            }
            Err(mut error) => {
                if self.size() > 1 {
                    error.message = format!("rank {}: {}", self.rank, error.message);
                }
                self.conclude_with(|| error.report())
            }
        }
    }

    /// Stops all ranks. The one that reports gives the job its exit status: the launcher would
    /// otherwise blame whichever rank happened to exit first.
    pub fn conclude_with(&self, report: impl FnOnce() -> ExitCode) -> ExitCode {
        self.answer(self.rank);
        match self.failed.get() {
            Some(rank) if rank == self.rank => report(),
            _ => ExitCode::SUCCESS,
        }
    }

    /// Does `work` on every rank, and on the others only when the root has finished it.
    pub fn root_first<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        self.roll_call()?;
        if self.is_root() {
            let done = work()?;
            self.roll_call().map(|()| done)
        } else {
            self.roll_call().and_then(|()| work())
        }
    }

    pub fn any(&self, flag: bool) -> Result<bool> {
        self.roll_call()?;
        Ok(self
            .link
            .as_ref()
            .map_or(flag, |link| link.min(usize::from(!flag)) == 0))
    }

    /// Every rank's value, on every rank.
    pub fn all_gather<T: Pod>(&self, value: T) -> Result<Vec<T>> {
        let mut values = filled("the other ranks' values", self.size(), value)?;
        self.roll_call()?;
        if let Some(link) = &self.link {
            link.all_gather(bytes_of(&value), cast_slice_mut(&mut values));
        }
        Ok(values)
    }

    /// Sends a message to each of two neighbours. Each buffer of `arriving` gets the message that
    /// travels in the same direction, and so comes from the other neighbour.
    pub fn swap<T: Pod>(
        &self,
        [below, above]: [usize; 2],
        [down, up]: [&[T]; 2],
        arriving: [&mut [T]; 2],
    ) -> Result<()> {
        self.roll_call()?;
        if let Some(link) = &self.link {
            link.shift(cast_slice(down), below, cast_slice_mut(arriving[0]), above);
            link.shift(cast_slice(up), above, cast_slice_mut(arriving[1]), below);
        }
        Ok(())
    }

    /// Sends `mine` to the rank `collector`, which fills `theirs` from the ranks after its own.
    pub fn collect<'a, T: Pod>(
        &self,
        collector: usize,
        mine: &[T],
        theirs: impl Iterator<Item = &'a mut Vec<T>>,
    ) -> Result<()> {
        self.roll_call()?;
        match &self.link {
            Some(link) if collector != self.rank => link.send(cast_slice(mine), collector),
            Some(link) => {
                for (rank, buffer) in (collector + 1..).zip(theirs) {
                    link.receive(cast_slice_mut(buffer), rank);
                }
            }
            None => {}
        }
        Ok(())
    }
}
