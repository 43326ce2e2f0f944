//! Every live allocation, by address.

use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;
use std::sync::{Arc, Mutex};

use shakedown_cuda::{Handle, Lock, Result, Status};

use super::Allocation;

/// How many freed ranges are remembered, to recognise a use after free.
const REMEMBERED: usize = 256;

static LIVE: Mutex<BTreeMap<u64, Arc<Allocation>>> = Mutex::new(BTreeMap::new());
static FREED: Mutex<VecDeque<Range<u64>>> = Mutex::new(VecDeque::new());

pub fn insert(allocation: Allocation) -> Result<Arc<Allocation>> {
    let mut live = LIVE.locked();
    let below = live.range(..allocation.end()).next_back();
    if below.is_some_and(|(_, below)| below.end() > allocation.address) {
        return Err(Status::HOST_MEMORY_ALREADY_REGISTERED);
    }
    let allocation = Arc::new(allocation);
    live.insert(allocation.address, allocation.clone());
    Ok(allocation)
}

/// The memory itself lasts until the work that is using it has finished.
pub fn remove(allocation: &Allocation) {
    let mut live = LIVE.locked();
    if live
        .get(&allocation.address)
        .is_some_and(|found| found.id == allocation.id)
    {
        live.remove(&allocation.address);
        let mut freed = FREED.locked();
        freed.truncate(REMEMBERED - 1);
        freed.push_front(allocation.address..allocation.end());
    }
}

pub fn remove_context(context: Handle) {
    LIVE.locked()
        .retain(|_, allocation| allocation.owner.context != context);
}

/// The allocation that holds `address`.
pub fn find(address: u64) -> Option<Arc<Allocation>> {
    let live = LIVE.locked();
    let (_, below) = live.range(..=address).next_back()?;
    (address < below.end()).then(|| below.clone())
}

/// The allocation that begins at `address`.
pub fn starting_at(address: u64) -> Option<Arc<Allocation>> {
    LIVE.locked().get(&address).cloned()
}

/// Says where an address that is in no allocation lies.
pub fn describe_stray(address: u64) -> String {
    if address < 4096 {
        return "a null pointer".into();
    }
    if let Some(freed) = FREED.locked().iter().find(|freed| freed.contains(&address)) {
        let (start, length) = (freed.start, freed.end - freed.start);
        return format!("inside the {length}-byte allocation at {start:#x}, which has been freed");
    }
    let live = LIVE.locked();
    let below = live.range(..=address).next_back();
    let below =
        below.map(|(_, near)| (address.saturating_sub(near.end()), "past the end of", near));
    let above = live.range(address..).next();
    let above = above.map(|(_, near)| (near.address - address, "before", near));
    match below
        .into_iter()
        .chain(above)
        .min_by_key(|nearest| nearest.0)
    {
        Some((0, side, near)) => format!("just {side} {near}"),
        Some((distance, side, near)) => format!("{distance} bytes {side} {near}"),
        None => "not device memory: nothing is allocated".into(),
    }
}
