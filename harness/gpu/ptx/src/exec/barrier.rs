//! A block's sixteen barriers. Threads that have exited count as arrived.

use super::group::{Group, Strand, Wait};
use super::runner::Runner;
use crate::lanes::{self, Mask, WARP};
use crate::registers::{File, Reg};

#[derive(Default)]
pub struct Barriers([Barrier; 16]);

#[derive(Default)]
struct Barrier {
    arrived: u32,
    /// Zero for the whole block.
    expected: u32,
    votes: u32,
}

impl Barriers {
    pub fn release(&mut self, live_threads: u32, groups: &mut [Box<Group<'_>>]) {
        for (number, barrier) in self.0.iter_mut().enumerate() {
            let needed = if barrier.expected == 0 {
                live_threads
            } else {
                barrier.expected
            };
            if barrier.arrived == 0 || barrier.arrived < needed {
                continue;
            }
            for group in &mut *groups {
                let woken = group.wake(Wait::Barrier(number), Mask::MAX);
                group.exchange.deliver(woken, barrier.votes);
            }
            *barrier = Barrier::default();
        }
    }
}

impl Runner<'_, '_> {
    /// # Safety
    ///
    /// The inputs must be those of a barrier, in `file`.
    pub unsafe fn arrive_at_barrier(
        &mut self,
        strand: Strand,
        waits: bool,
        inputs: &[Reg],
        file: &File,
    ) {
        let [numbers, counts, votes] = [0, 1, 2].map(|input| file.get(inputs[input]));
        let barriers = &mut self.block.barriers.0;
        for (warp, bits) in lanes::warps(strand.lanes) {
            let lanes = lanes::from_warp(bits, warp);
            let first = lanes::first(lanes);
            // SAFETY: two 32-bit registers and a predicate.
            let (number, expected, votes) =
                unsafe { (numbers.lane::<u32>(first), counts.lane(first), votes.mask()) };
            let number = number as usize % barriers.len();
            let barrier = &mut barriers[number];
            barrier.expected = expected;
            barrier.arrived += bits.count_ones();
            barrier.votes += (votes & lanes).count_ones();
            // A count is of whole warps, so a warp's first lane stands in for those that are gone.
            let live = lanes::in_warp(self.group.live, warp);
            if expected != 0 && live.trailing_zeros() == bits.trailing_zeros() {
                barrier.arrived += WARP as u32 - live.count_ones();
            }
            // Even lanes that need not wait let the barrier open before they can reach it again.
            let wait = if waits {
                Wait::Barrier(number)
            } else {
                Wait::Turn
            };
            match self.group.parked.last_mut() {
                Some((last, same))
                    if (last.frame, last.block, *same) == (strand.frame, strand.block, wait) =>
                {
                    last.lanes |= lanes;
                }
                _ => self.group.parked.push((Strand { lanes, ..strand }, wait)),
            }
        }
    }
}
