//! Gives virtual registers their places.
//!
//! A *temporary* lives within one block. Temporaries have places of their own, where no waiting lane
//! keeps anything, so they are written without a mask. The other registers share places by linear scan.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::mem;

use super::order::predecessors;
use super::{Draft, Virtual};
use crate::code::{Block, IN_PLACE, OUTLIVES_BLOCK};
use crate::registers::{Class, Reg};

#[derive(Clone, Default)]
struct Life {
    /// The blocks that write it, and those that read a value from before their start.
    written_in: Vec<u32>,
    live_into: Vec<u32>,
    /// A call writes it, at a time when other lanes may have used the temporaries.
    crosses_call: bool,
    /// Its last mention, as an operation's position in its block.
    last: usize,
}

impl Life {
    fn is_temporary(&self) -> bool {
        self.written_in.len() == 1 && self.live_into.is_empty() && !self.crosses_call
    }
}

/// Hands out a frame's places, the most recently freed first.
#[derive(Default)]
struct Places {
    lines: usize,
    free: [Vec<Reg>; Class::ALL.len()],
}

impl Places {
    fn take(&mut self, class: Class) -> Reg {
        self.free[class as usize].pop().unwrap_or_else(|| {
            let header = self.lines;
            self.lines += 1 + class.lines();
            Reg::in_frame(header)
        })
    }
}

pub fn run(
    Draft {
        function,
        registers,
        ..
    }: &mut Draft,
) {
    let lives = trace_lives(&function.blocks, &function.inputs, registers.len());
    let mut placed = vec![None; registers.len()];
    let mut places = Places::default();
    for reg in function.prelude.iter().map(|op| op.outputs[0]) {
        placed[reg.index()] = Some(places.take(registers[reg.index()].class));
    }
    let mut thread_places = Places::default();
    for reg in function.thread_prelude.iter().map(|op| op.outputs[0]) {
        let place = thread_places.take(registers[reg.index()].class);
        placed[reg.index()] = Some(place.in_thread_file());
    }
    function.thread_lines = thread_places.lines;
    let mut spans = Vec::new();
    let mut walk = Walk::new(&function.blocks);
    for (index, life) in lives.iter().enumerate() {
        let is_used = !life.written_in.is_empty() || !life.live_into.is_empty();
        if is_used
            && !life.is_temporary()
            && placed[index].is_none()
            && registers[index].constant.is_none()
        {
            spans.push((walk.span(life), index));
        }
    }
    let lines = place_spans(spans, registers, &mut placed, places);

    let mut places = Places {
        lines,
        ..Places::default()
    };
    let mut place = |reg: Reg, places: &mut Places| {
        *placed[reg.index()].get_or_insert_with(|| match registers[reg.index()] {
            Virtual {
                class,
                constant: Some(value),
            } => Reg::constant(&mut function.constants, class, value),
            Virtual {
                class,
                constant: None,
            } => places.take(class),
        })
    };
    let prelude = function
        .prelude
        .iter_mut()
        .chain(&mut function.thread_prelude)
        .flat_map(|op| op.inputs.iter_mut().chain(&mut *op.outputs));
    prelude
        .chain(&mut function.inputs)
        .for_each(|reg| *reg = place(*reg, &mut places));
    for Block { ops, end } in &mut function.blocks {
        let mut rewrite = |at: usize, outputs: &mut [Reg], inputs: &mut [Reg]| {
            let mut dying = Vec::new();
            for reg in inputs.iter_mut().chain(outputs) {
                let (life, class) = (&lives[reg.index()], registers[reg.index()].class);
                *reg = place(*reg, &mut places);
                if life.is_temporary() && life.last == at {
                    dying.push((class as usize, reg.0));
                }
            }
            // Freed only now, so that no output lands on another register's input.
            dying.sort_unstable();
            dying.dedup();
            dying
                .into_iter()
                .for_each(|(class, place)| places.free[class].push(Reg(place)));
        };
        for (at, op) in ops.iter_mut().enumerate() {
            let outlives = op
                .outputs
                .iter()
                .any(|reg| !lives[reg.index()].is_temporary());
            let in_place = op.outputs.iter().any(|reg| op.inputs.contains(reg));
            op.hazards = u8::from(outlives) * OUTLIVES_BLOCK + u8::from(in_place) * IN_PLACE;
            rewrite(at, &mut op.outputs, &mut op.inputs);
        }
        rewrite(ops.len(), &mut end.outputs, &mut end.inputs);
    }
    function.frame_lines = places.lines;
}

fn trace_lives(blocks: &[Block], arguments: &[Reg], count: usize) -> Vec<Life> {
    let mut lives = vec![Life::default(); count];
    let mut note = |block: u32, at: usize, outputs: &[Reg], inputs: &[Reg], by_call: bool| {
        for reg in inputs {
            let life = &mut lives[reg.index()];
            if life.written_in.last() != Some(&block) && life.live_into.last() != Some(&block) {
                life.live_into.push(block);
            }
            life.last = at;
        }
        for reg in outputs {
            let life = &mut lives[reg.index()];
            if life.written_in.last() != Some(&block) {
                life.written_in.push(block);
            }
            life.crosses_call |= by_call;
            life.last = at;
        }
    };
    note(0, 0, arguments, &[], true);
    for (block, Block { ops, end }) in (0..).zip(blocks) {
        for (at, op) in ops.iter().enumerate() {
            note(block, at, &op.outputs, &op.inputs, false);
        }
        note(block, ops.len(), &end.outputs, &end.inputs, true);
    }
    lives
}

/// Walks back from a register's reads to its writes.
struct Walk {
    sources: Vec<Vec<u32>>,
    /// The number of the last walk that passed each block.
    visited: Vec<u32>,
    number: u32,
}

impl Walk {
    fn new(blocks: &[Block]) -> Self {
        Self {
            sources: predecessors(blocks),
            visited: vec![0; blocks.len()],
            number: 0,
        }
    }

    /// The first and last block in which the register holds a value.
    fn span(&mut self, life: &Life) -> (u32, u32) {
        self.number += 1;
        let (mut first, mut last) = (u32::MAX, 0);
        let mut cover = |block: u32| (first, last) = (first.min(block), last.max(block));
        for &block in life.written_in.iter().chain(&life.live_into) {
            self.visited[block as usize] = self.number;
            cover(block);
        }
        let mut pending = life.live_into.clone();
        while let Some(block) = pending.pop() {
            for &source in &self.sources[block as usize] {
                if mem::replace(&mut self.visited[source as usize], self.number) != self.number {
                    cover(source);
                    pending.push(source);
                }
            }
        }
        (first, last)
    }
}

/// Returns the number of lines used.
fn place_spans(
    mut spans: Vec<((u32, u32), usize)>,
    registers: &[Virtual],
    placed: &mut [Option<Reg>],
    mut places: Places,
) -> usize {
    spans.sort_unstable();
    let mut occupied: BinaryHeap<Reverse<(u32, usize)>> = BinaryHeap::new();
    for ((first, last), index) in spans {
        while let Some(&Reverse((end, other))) = occupied.peek()
            && end < first
        {
            places.free[registers[other].class as usize].extend(placed[other]);
            occupied.pop();
        }
        placed[index] = Some(places.take(registers[index].class));
        occupied.push(Reverse((last, index)));
    }
    places.lines
}
