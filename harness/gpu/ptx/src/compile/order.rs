//! Puts blocks in an order in which "run the lowest block first" makes lanes meet again: a join
//! after everything that leads to it, and a loop's exits after the whole loop.

use std::mem;

use crate::code::{Block, Control, End};

/// Loops nested deeper than this are still correct, but may not reconverge.
const MAX_LOOP_DEPTH: usize = 32;

/// Also drops unreachable blocks. Returns, for each block, whether it is in a loop.
pub fn arrange(blocks: &mut Vec<Block>) -> Vec<bool> {
    skip_empty_blocks(blocks);
    reorder(blocks, &reverse_postorder(blocks));
    join_straight_lines(blocks);
    reorder(blocks, &reverse_postorder(blocks));

    // A block's key is its loops' headers, outermost first, and then itself.
    let mut keys = enclosing_loops(blocks);
    let mut in_loop: Vec<bool> = keys.iter().map(|key| !key.is_empty()).collect();
    for (block, key) in (0..).zip(&mut keys) {
        key.push(block);
    }
    // Lanes that `continue` wait at one block at the loop's end for those that do not.
    for (header, sources) in (0..).zip(predecessors(blocks)) {
        let latches: Vec<u32> = sources.into_iter().filter(|&from| from >= header).collect();
        if latches.len() < 2 {
            continue;
        }
        let latch = blocks.len() as u32;
        for from in latches {
            let next = blocks[from as usize].end.next.iter_mut();
            next.filter(|to| **to == header).for_each(|to| *to = latch);
        }
        let end = End {
            control: Control::Jump,
            next: vec![header],
            ..End::default()
        };
        blocks.push(Block {
            ops: Vec::new(),
            end,
        });
        let mut key = keys[header as usize].clone();
        key.pop();
        key.push(latch);
        keys.push(key);
        in_loop.push(true);
    }

    let mut order: Vec<u32> = (0..blocks.len() as u32).collect();
    order.sort_by_key(|&block| &keys[block as usize]);
    reorder(blocks, &order);
    order.iter().map(|&block| in_loop[block as usize]).collect()
}

pub fn predecessors(blocks: &[Block]) -> Vec<Vec<u32>> {
    let mut sources = vec![Vec::new(); blocks.len()];
    for (from, block) in (0..).zip(blocks) {
        for &to in &block.end.next {
            sources[to as usize].push(from);
        }
    }
    sources
}

fn jump_target(block: &Block) -> Option<u32> {
    matches!(block.end.control, Control::Jump).then(|| block.end.next[0])
}

fn skip_empty_blocks(blocks: &mut [Block]) {
    let onward = |block: &Block| jump_target(block).filter(|_| block.ops.is_empty());
    let onward: Vec<_> = blocks.iter().map(onward).collect();
    for to in blocks.iter_mut().flat_map(|block| &mut block.end.next) {
        // Bounded, because empty blocks can form a loop.
        let chain = std::iter::successors(Some(*to), |&block| onward[block as usize]);
        *to = chain.take(8).last().unwrap_or(*to);
    }
}

fn join_straight_lines(blocks: &mut [Block]) {
    let sources = predecessors(blocks);
    for first in 0..blocks.len() {
        while let Some(second) = jump_target(&blocks[first]).map(|block| block as usize)
            && second > first
            && sources[second].len() == 1
        {
            let Block { ops, end } = mem::take(&mut blocks[second]);
            blocks[first].ops.extend(ops);
            blocks[first].end = end;
        }
    }
}

fn reverse_postorder(blocks: &[Block]) -> Vec<u32> {
    let mut seen = vec![false; blocks.len()];
    let (mut order, mut path) = (Vec::new(), vec![(0, blocks[0].end.next.iter())]);
    while let Some((block, next)) = path.last_mut() {
        match next.find(|&&to| !mem::replace(&mut seen[to as usize], true)) {
            Some(&to) => path.push((to, blocks[to as usize].end.next.iter())),
            None => {
                order.push(*block);
                path.pop();
            }
        }
    }
    order.reverse();
    order
}

/// Keeps the blocks in `order`, and renumbers them.
fn reorder(blocks: &mut Vec<Block>, order: &[u32]) {
    let mut renumbered = vec![0; blocks.len()];
    for (new, &old) in (0..).zip(order) {
        renumbered[old as usize] = new;
    }
    let kept = order
        .iter()
        .map(|&old| mem::take(&mut blocks[old as usize]));
    *blocks = kept.collect();
    for to in blocks.iter_mut().flat_map(|block| &mut block.end.next) {
        *to = renumbered[*to as usize];
    }
}

/// For blocks in reverse postorder, where only a loop's edges lead backwards.
fn enclosing_loops(blocks: &[Block]) -> Vec<Vec<u32>> {
    let sources = predecessors(blocks);
    let mut loops = vec![Vec::new(); blocks.len()];
    for header in 0..blocks.len() as u32 {
        if loops[header as usize].len() >= MAX_LOOP_DEPTH {
            continue;
        }
        let mut pending = sources[header as usize].clone();
        while let Some(block) = pending.pop() {
            let headers = &mut loops[block as usize];
            if block >= header && headers.last() != Some(&header) {
                headers.push(header);
                pending.extend(&sources[block as usize]);
            }
        }
    }
    loops
}
