//! A card's own memory.
//!
//! Device addresses are a reserved range with nothing behind it, so that the host faults on them
//! as it does on hardware. The bytes are at the same offsets in a second range.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Mutex;

use shakedown_cuda::{Lock, Result, Status};

use crate::host::{Mapping, page_size};
use crate::report;

const ALIGNMENT: u64 = 512;

/// A card gives a large block pages of its own, and programs have come to rely on that.
const PAGE: u64 = 4096;

/// After each block comes a gap of its own size, up to this, so that an overrun hits nothing.
const MAX_GAP: u64 = 1 << 20;

pub struct Arena {
    pub capacity: u64,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// Mapped at the first allocation.
    ranges: Option<Ranges>,
    /// The start and end of each block with its gap, as offsets.
    taken: BTreeMap<u64, u64>,
    /// The search for room goes on from here, so a freed address stays invalid for long.
    cursor: u64,
    used: u64,
}

struct Ranges {
    addresses: Mapping,
    bytes: Mapping,
}

pub struct Block {
    pub address: u64,
    pub host: u64,
    arena: &'static Arena,
    offset: u64,
    size: u64,
}

impl Arena {
    pub fn new(capacity: u64) -> Self {
        Self {
            capacity,
            state: Mutex::default(),
        }
    }

    pub fn free_bytes(&self) -> u64 {
        self.capacity - self.state.locked().used
    }

    /// Whether `address` is a device address, allocated or not.
    pub fn contains(&self, address: u64) -> bool {
        let state = self.state.locked();
        let start = state.ranges.as_ref().map(|ranges| ranges.addresses.start());
        start.is_some_and(|start| (start..start + self.span()).contains(&address))
    }

    /// Room for the gaps, and for fragmentation.
    fn span(&self) -> u64 {
        (3 * self.capacity).next_multiple_of(MAX_GAP)
    }

    pub fn allocate(&'static self, size: u64) -> Result<Block> {
        let mut state = self.state.locked();
        let size = size
            .max(1)
            .checked_next_multiple_of(ALIGNMENT)
            .filter(|&size| size <= self.capacity - state.used)
            .ok_or(Status::OUT_OF_MEMORY)?;
        let length = size + size.min(MAX_GAP);
        let alignment = if size < PAGE { ALIGNMENT } else { PAGE };
        let offset = [state.cursor, 0]
            .into_iter()
            .find_map(|from| state.room(from..self.span(), length, alignment))
            .ok_or(Status::OUT_OF_MEMORY)?;
        let ranges = match &mut state.ranges {
            Some(ranges) => ranges,
            unmapped => unmapped.insert(Ranges::map(self.span())?),
        };
        let (address, host) = (
            ranges.addresses.start() + offset,
            ranges.bytes.start() + offset,
        );
        state.taken.insert(offset, offset + length);
        // Blocks that wandered over the whole span would leave no room for a large one.
        state.cursor = Some(offset + length)
            .filter(|&next| next < self.capacity / 2)
            .unwrap_or(0);
        state.used += size;
        Ok(Block {
            address,
            host,
            arena: self,
            offset,
            size,
        })
    }
}

impl Ranges {
    fn map(span: u64) -> Result<Self> {
        let mapped = || {
            Ok(Self {
                addresses: Mapping::reserve(span)?,
                bytes: Mapping::sparse(span)?,
            })
        };
        mapped().inspect_err(|_| {
            let mib = (2 * span) >> 20;
            report::lacks(format!(
                "a process that cannot map {mib} MiB for the device: \
                 raise `ulimit -v`, or lower devices.memory"
            ));
        })
    }
}

impl State {
    /// The first aligned place in `within` that has `length` free bytes.
    fn room(&self, within: Range<u64>, length: u64, alignment: u64) -> Option<u64> {
        let mut candidate = within.start.next_multiple_of(alignment);
        for (&start, &end) in self.taken.range(within.start..) {
            if candidate + length <= start {
                break;
            }
            candidate = end.next_multiple_of(alignment);
        }
        (candidate + length <= within.end).then_some(candidate)
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        let mut state = self.arena.state.locked();
        let end = state.taken.remove(&self.offset).unwrap_or(self.offset);
        state.used -= self.size;

        // Release the block's pages, except those that it shares with a neighbour.
        let page = page_size();
        let below = state.taken.range(..self.offset).next_back();
        let above = state.taken.range(self.offset..).next();
        let first = (self.offset / page).max(below.map_or(0, |(_, end)| end.div_ceil(page)));
        let last = end
            .div_ceil(page)
            .min(above.map_or(u64::MAX, |(start, _)| start / page));
        if let Some(ranges) = &state.ranges {
            ranges.bytes.discard(first * page..last * page);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn blocks_keep_their_bytes_while_others_come_and_go() {
        let arena = Box::leak(Box::new(Arena::new(1 << 18)));
        let bytes = |block: &Block| {
            // SAFETY: the block is alive, and this is the only view of it.
            unsafe { std::slice::from_raw_parts_mut(block.host as *mut u8, block.size as usize) }
        };
        let mut live = Vec::new();
        for step in 0..2000_usize {
            let block = arena.allocate(step as u64 * 7919 % 9000).unwrap();
            bytes(&block).fill(step as u8);
            live.push((block, step as u8));
            if live.len() > 20 {
                let (block, mark) = live.swap_remove(step * 31 % 20);
                assert!(bytes(&block).iter().all(|&byte| byte == mark));
            }
        }
        live.truncate(10);
        arena.allocate(arena.free_bytes()).unwrap();
        live.clear();
        let _all = arena.allocate(arena.capacity).unwrap();
        assert_eq!(arena.allocate(1).err(), Some(Status::OUT_OF_MEMORY));
    }
}
