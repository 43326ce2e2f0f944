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

/// A program that stays within this much pays for no more address space, however large the card.
const FIRST_ZONE: u64 = 1 << 30;

pub struct Arena {
    pub capacity: u64,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// Each is mapped when an allocation first needs it.
    zones: Vec<Zone>,
    used: u64,
}

/// Address space for blocks of up to `capacity` bytes in all.
struct Zone {
    capacity: u64,
    addresses: Mapping,
    bytes: Mapping,
    /// The start and end of each block with its gap, as offsets.
    taken: BTreeMap<u64, u64>,
    /// The search for room goes on from here, so a freed address stays invalid for long.
    cursor: u64,
}

pub struct Block {
    pub address: u64,
    pub host: u64,
    arena: &'static Arena,
    zone: usize,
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
        let holds =
            |zone: &Zone| address.wrapping_sub(zone.addresses.start()) < span(zone.capacity);
        self.state.locked().zones.iter().any(holds)
    }

    pub fn allocate(&'static self, wanted: u64) -> Result<Block> {
        let mut state = self.state.locked();
        let free = self.capacity - state.used;
        let size = wanted.max(1).checked_next_multiple_of(ALIGNMENT);
        let Some(size) = size.filter(|&size| size <= free) else {
            self.blame_size("an allocation did not fit");
            return Err(Status::OUT_OF_MEMORY);
        };
        let (zone, offset) = loop {
            let mut zones = state.zones.iter_mut().enumerate();
            if let Some(found) = zones.find_map(|(at, zone)| Some((at, zone.take(size)?))) {
                break found;
            }
            let capacity = match state.zones.last() {
                None if size <= FIRST_ZONE => self.capacity.min(FIRST_ZONE),
                Some(last) if last.capacity == self.capacity => return Err(Status::OUT_OF_MEMORY),
                _ => self.capacity,
            };
            state.zones.push(Zone::map(capacity)?);
        };
        state.used += size;
        Ok(Block {
            address: state.zones[zone].addresses.start() + offset,
            host: state.zones[zone].bytes.start() + offset,
            arena: self,
            zone,
            offset,
            size,
        })
    }

    /// A program that has taken most of the card has probably sized itself by it, and may have
    /// failed because its pools came out too small.
    pub fn explain_if_crowded(&self) {
        if self.free_bytes() < self.capacity / 2 {
            self.blame_size("the program had taken most of the device");
        }
    }

    fn blame_size(&self, what: &str) {
        let mib = self.capacity >> 20;
        report::hint(format!(
            "{what}: the virtual GPU has {mib} MiB, and if that is too little, raise devices.memory \
             (--devices)"
        ));
    }
}

/// Leaves room for the gaps, and for fragmentation.
fn span(capacity: u64) -> u64 {
    (3 * capacity).next_multiple_of(MAX_GAP)
}

impl Zone {
    fn map(capacity: u64) -> Result<Self> {
        let mapped = || {
            Ok(Self {
                capacity,
                addresses: Mapping::reserve(span(capacity))?,
                bytes: Mapping::sparse(span(capacity))?,
                taken: BTreeMap::new(),
                cursor: 0,
            })
        };
        mapped().inspect_err(|_| {
            let mib = (2 * span(capacity)) >> 20;
            report::lacks(format!(
                "a process that cannot map {mib} MiB for the device: \
                 raise `ulimit -v`, or lower devices.memory"
            ));
        })
    }

    /// Returns the offset of a new block.
    fn take(&mut self, size: u64) -> Option<u64> {
        let length = size + size.min(MAX_GAP);
        let alignment = if size < PAGE { ALIGNMENT } else { PAGE };
        let offset = [self.cursor, 0]
            .into_iter()
            .find_map(|from| self.room(from..span(self.capacity), length, alignment))?;
        self.taken.insert(offset, offset + length);
        // Blocks that wandered over the whole span would leave no room for a large one.
        self.cursor = Some(offset + length)
            .filter(|&next| next < self.capacity / 2)
            .unwrap_or(0);
        Some(offset)
    }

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
        state.used -= self.size;
        let zone = &mut state.zones[self.zone];
        let end = zone.taken.remove(&self.offset).unwrap_or(self.offset);

        // Release the block's pages, except those that it shares with a neighbour.
        let page = page_size();
        let below = zone.taken.range(..self.offset).next_back();
        let above = zone.taken.range(self.offset..).next();
        let first = (self.offset / page).max(below.map_or(0, |(_, end)| end.div_ceil(page)));
        let last = end
            .div_ceil(page)
            .min(above.map_or(u64::MAX, |(start, _)| start / page));
        zone.bytes.discard(first * page..last * page);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_large_card_takes_more_address_space_only_when_it_must() {
        let arena = Box::leak(Box::new(Arena::new(8 * FIRST_ZONE)));
        let zones = || Vec::from_iter(arena.state.locked().zones.iter().map(|it| it.capacity));
        let small = arena.allocate(FIRST_ZONE).unwrap();
        assert_eq!(zones(), [FIRST_ZONE]);
        let rest = arena.allocate(arena.free_bytes()).unwrap();
        assert_eq!(zones(), [FIRST_ZONE, arena.capacity]);
        assert!(arena.contains(small.address) && arena.contains(rest.address + rest.size - 1));
        drop((small, rest));
        assert_eq!(arena.free_bytes(), arena.capacity);
    }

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
