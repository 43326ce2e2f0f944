//! The state of up to four warps: their calls, and where each lane is.

use std::cmp::Reverse;

use super::local::LocalMemory;
use super::warp::Exchange;
use crate::code::Function;
use crate::lanes::Mask;
use crate::registers::{File, Line};

#[derive(Default)]
pub struct Group<'a> {
    /// Its position in the block.
    pub number: usize,
    /// The lanes that have not exited.
    pub live: Mask,
    /// Those without lanes are free.
    pub frames: Vec<Frame<'a>>,
    pub free_frames: Vec<u32>,
    /// The next to run is last.
    pub ready: Vec<Strand>,
    pub parked: Vec<(Strand, Wait)>,
    pub local: LocalMemory,
    pub exchange: Exchange,
    pub fairness: Fairness,
}

/// One call, made by some lanes together.
pub struct Frame<'a> {
    pub function: usize,
    pub code: &'a Function,
    pub registers: Vec<Line>,
    /// The worker's, for this group. Only a kernel has one.
    pub thread_file: *mut Line,
    /// Those that have not returned, including those in deeper calls.
    pub lanes: Mask,
    /// The frame and the block that made the call.
    pub caller: Option<(u32, u32)>,
    pub depth: u32,
    /// Its part of each lane's local memory.
    pub local: std::ops::Range<u32>,
}

impl Frame<'_> {
    pub fn file(&mut self) -> File {
        File::new(&mut self.registers, &self.code.constants, self.thread_file)
    }
}

/// Lanes at the start of the same block, in the same call.
#[derive(Clone, Copy)]
pub struct Strand {
    pub lanes: Mask,
    pub frame: u32,
    pub block: u32,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Wait {
    /// Until the group's next turn.
    Turn,
    Barrier(usize),
    Warp,
}

/// Tells a spinning strand from a busy one.
#[derive(Default)]
pub struct Fairness {
    pub iterations: u32,
    /// The rest count from the last time that the group gave way.
    pub polls: u32,
    pub polled_global: bool,
    pub ran: Mask,
}

impl Group<'_> {
    /// Queues a strand, and joins it to any other at the same place. Deeper calls run first, and
    /// within a call lower blocks, so that lanes wait for each other where paths meet.
    pub fn make_ready(&mut self, strand: Strand) {
        let priority = |strand: &Strand| {
            (
                self.frames[strand.frame as usize].depth,
                strand.frame,
                Reverse(strand.block),
            )
        };
        let own = priority(&strand);
        match self.ready.iter().rposition(|other| priority(other) <= own) {
            Some(at) if priority(&self.ready[at]) == own => self.ready[at].lanes |= strand.lanes,
            below => self.ready.insert(below.map_or(0, |at| at + 1), strand),
        }
    }

    /// Ends the wait of those of `lanes` that wait for `wait`, and returns them.
    pub fn wake(&mut self, wait: Wait, lanes: Mask) -> Mask {
        let mut woken = 0;
        for at in (0..self.parked.len()).rev() {
            let (strand, reason) = &mut self.parked[at];
            let part = Strand {
                lanes: strand.lanes & lanes,
                ..*strand
            };
            if *reason == wait && part.lanes != 0 {
                strand.lanes &= !lanes;
                if strand.lanes == 0 {
                    self.parked.swap_remove(at);
                }
                woken |= part.lanes;
                self.make_ready(part);
            }
        }
        woken
    }

    pub fn can_run(&self) -> bool {
        !self.ready.is_empty() || self.parked.iter().any(|(_, wait)| *wait == Wait::Turn)
    }

    /// Takes lanes out of a frame, and returns where it was called from.
    pub fn vacate(&mut self, number: u32, lanes: Mask) -> Option<(u32, u32)> {
        let frame = &mut self.frames[number as usize];
        frame.lanes &= !lanes;
        if frame.lanes == 0 {
            self.free_frames.push(number);
        }
        frame.caller
    }
}
