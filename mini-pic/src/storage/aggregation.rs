//! Which ranks gather whose data, and whether the host memory allows it.

use std::ops::Range;
use std::sync::Arc;

use mini_common::{Budget, Error, Result};

use super::shared_file::BUFFER_BYTES;
use crate::device::{Simulation, Snapshot};
use crate::setup::Setup;
use crate::world::World;

/// The state of the whole box at one step, spread over the aggregators.
pub struct Gathered {
    pub setup: Setup,
    /// How many particles each rank has.
    pub counts: Vec<u64>,
    /// The ranks that this one writes for, starting with itself. Empty unless it aggregates.
    pub snapshots: Vec<(usize, Snapshot)>,
}

pub struct Aggregation<'a> {
    setup: Setup,
    world: &'a World,
    aggregators: usize,
}

impl<'a> Aggregation<'a> {
    pub fn new(setup: &Setup, world: &'a World, aggregators: u32) -> Result<Self> {
        let (aggregators, ranks) = (aggregators as usize, world.size());
        if aggregators > ranks {
            return Err(Error::new(
                format!("--aggregators {aggregators} is more than the number of ranks, {ranks}"),
                format!("pass at most --aggregators {ranks}"),
            ));
        }
        Ok(Self {
            setup: *setup,
            world,
            aggregators,
        })
    }

    /// Refuses a run whose output will not fit, before it has cost anything.
    pub fn check_ahead(&self) -> Result<()> {
        let initial = |rank| self.setup.domain(rank).initial_particles() as u64;
        self.check(&Vec::from_iter((0..self.world.size()).map(initial)))
    }

    fn check(&self, counts: &[u64]) -> Result<()> {
        let bytes = |(rank, &count)| Snapshot::bytes(&self.setup.domain(rank), count);
        let demand = Demand {
            shares: counts.iter().enumerate().map(bytes).collect(),
            nodes: &self.world.nodes,
        };
        let budget = Budget::detect(self.world.node().count());
        demand.check(&budget, self.world.rank, self.aggregators)?;
        // No rank may allocate until all have looked at what is in use.
        self.world.roll_call()
    }

    pub fn gather(&self, simulation: &mut Simulation) -> Result<Arc<Gathered>> {
        let (setup, world) = (self.setup, self.world);
        let counts = world.all_gather(simulation.particle_count())?;
        // Particles may have crowded into a few ranks since the start.
        self.check(&counts)?;

        let group = group(world.rank, world.size(), self.aggregators);
        let mine = simulation.snapshot()?;
        let mut snapshots = Vec::new();
        for rank in (group.start + 1..group.end).filter(|_| world.rank == group.start) {
            let blank = Snapshot::blank("another rank's output", &setup.domain(rank), counts[rank]);
            snapshots.push((rank, blank?));
        }
        let fields = snapshots.iter_mut().map(|(_, theirs)| &mut theirs.fields);
        world.collect(group.start, &mine.fields, fields)?;
        let particles = snapshots
            .iter_mut()
            .map(|(_, theirs)| &mut theirs.particles);
        world.collect(group.start, &mine.particles, particles)?;
        if world.rank == group.start {
            snapshots.insert(0, (world.rank, mine));
        }
        Ok(Arc::new(Gathered {
            setup,
            counts,
            snapshots,
        }))
    }
}

/// The ranks that share an aggregator with `rank`. It is the first of them.
fn group(rank: usize, ranks: usize, aggregators: usize) -> Range<usize> {
    let first = |group: usize| (group * ranks).div_ceil(aggregators);
    let group = rank * aggregators / ranks;
    first(group)..first(group + 1)
}

/// The host memory that output needs.
struct Demand<'a> {
    /// The size of each rank's snapshot.
    shares: Vec<u64>,
    nodes: &'a [usize],
}

impl Demand<'_> {
    fn of_rank(&self, rank: usize, aggregators: usize) -> u64 {
        match group(rank, self.shares.len(), aggregators) {
            group if group.start == rank => {
                self.shares[group].iter().sum::<u64>() + BUFFER_BYTES as u64
            }
            _ => self.shares[rank],
        }
    }

    fn of_nodes(&self, aggregators: usize) -> Vec<u64> {
        let mut totals = vec![0; self.nodes.len()];
        for (rank, &node) in self.nodes.iter().enumerate() {
            totals[node] += self.of_rank(rank, aggregators);
        }
        totals
    }

    fn check(&self, budget: &Budget, rank: usize, aggregators: usize) -> Result<()> {
        let on_node = self.of_nodes(aggregators)[self.nodes[rank]];
        budget
            .process
            .require("this rank's output", self.of_rank(rank, aggregators))
            .and_then(|()| budget.node.require("this node's output", on_node))
            .map_err(|error| match self.remedy(budget, rank) {
                Some(remedy) => error.help(remedy + ", or ask for more memory"),
                None => error,
            })
    }

    /// What would fit, if the other ranks have the limits that this one has.
    fn remedy(&self, budget: &Budget, rank: usize) -> Option<String> {
        let ranks = self.shares.len();
        let largest = |aggregators| {
            (0..ranks)
                .map(move |rank| self.of_rank(rank, aggregators))
                .max()
        };
        let suits_ranks =
            |&aggregators: &usize| largest(aggregators) <= Some(budget.process.free());
        let suits_nodes = |&aggregators: &usize| {
            self.of_nodes(aggregators).into_iter().max() <= Some(budget.node.free())
        };
        if let Some(aggregators) = (1..=ranks).filter(suits_ranks).find(suits_nodes) {
            return Some(format!("pass --aggregators {aggregators}, which would fit"));
        }
        let neighbours = self
            .nodes
            .iter()
            .filter(|&&node| node == self.nodes[rank])
            .count() as u64;
        let in_use = budget.node.used / neighbours;
        let per_node = (budget.node.free() + budget.node.used) / (in_use + largest(ranks)?);
        (per_node > 0 && suits_ranks(&ranks)).then(|| {
            format!(
                "pass --aggregators {ranks} with at most {per_node} ranks per node, which would fit"
            )
        })
    }
}

#[cfg(test)]
mod tests {
    use mini_common::Limit;

    use super::*;

    #[test]
    fn groups_share_out_the_ranks() {
        for ranks in 1..20 {
            for aggregators in 1..=ranks {
                let mut groups =
                    Vec::from_iter((0..ranks).map(|rank| group(rank, ranks, aggregators)));
                groups.dedup();
                assert_eq!(groups.len(), aggregators);
                assert!(groups.into_iter().flatten().eq(0..ranks));
            }
        }
    }

    #[test]
    fn the_error_says_what_would_fit() {
        let demand = Demand {
            shares: vec![2 << 30; 8],
            nodes: &[0, 0, 0, 0, 4, 4, 4, 4],
        };
        let check = |process: u64, node: u64| {
            let limit = |gib: u64, used: u64, source| Limit {
                bytes: gib << 30,
                used: used << 20,
                source,
            };
            let budget = Budget {
                process: limit(process, 300, "ulimit -d"),
                node: limit(node, 1200, "Slurm's --mem"),
            };
            demand
                .check(&budget, 0, 1)
                .map_or_else(|error| error.to_string(), |()| "fits".into())
        };
        let limits = [(17, 24), (5, 64), (64, 16), (64, 8), (2, 64)];
        insta::assert_snapshot!(
            limits
                .map(|(process, node)| check(process, node))
                .join("\n")
        );
    }
}
