//! Prefetches and advice, which a driver refuses for pinned memory.
//!
//! They move nothing, and are remembered for the whole allocation. A device without concurrent
//! access refuses those that need it.

use std::collections::BTreeSet;

use shakedown_cuda::{Lock, Result, Status};

use super::Managed;
use crate::abi::{Call, Pointer};
use crate::driver;
use crate::layer::{self, Hook};
use crate::symbol::Symbol;

/// `CU_DEVICE_CPU` and `CU_DEVICE_INVALID`.
const CPU: i32 = -1;
const NOWHERE: i32 = -2;
/// `CUmemLocationType`.
const LOCATION_DEVICE: i32 = 1;
const LOCATION_HOST: i32 = 2;

#[derive(Default)]
pub struct Hints {
    read_mostly: bool,
    preferred: Option<i32>,
    prefetched: Option<i32>,
    accessed_by: BTreeSet<i32>,
}

pub fn hook(managed: &'static Managed, symbol: Symbol) -> Option<Hook> {
    // The handler, and which argument is the address.
    let (handler, address): (fn(&Managed, &Call) -> Result, usize) = match symbol.family {
        "cuMemPrefetchAsync" => (prefetch, 0),
        "cuMemAdvise" => (advise, 0),
        "cuMemRangeGetAttribute" => (recall, 3),
        "cuMemRangeGetAttributes" => (recall_each, 4),
        "cuMemPrefetchBatchAsync"
        | "cuMemDiscardBatchAsync"
        | "cuMemDiscardAndPrefetchBatchAsync" => {
            return layer::hook(|call| batch(managed, call));
        }
        _ => return None,
    };
    layer::hook(move |call| {
        let is_ours = managed
            .regions
            .locked()
            .containing(call.word(address))
            .is_some();
        if is_ours {
            handler(managed, call)
        } else {
            call.proceed()
        }
    })
}

/// Runs `f` on the hints of the range whose address and size start at argument `first`.
fn with_hints(
    managed: &Managed,
    call: &Call,
    first: usize,
    f: impl FnOnce(&mut Hints) -> Result,
) -> Result {
    let (address, bytes) = (call.word(first), call.word(first + 1));
    let mut regions = managed.regions.locked();
    let region = regions.containing(address).ok_or(Status::INVALID_VALUE)?;
    if bytes == 0 || bytes > region.bytes.saturating_sub(address - region.pages.view) {
        return Err(Status::INVALID_VALUE);
    }
    f(&mut region.hints)
}

/// An ordinal or [`CPU`]. Second versions pass a `CUmemLocation`, in one word.
fn location(call: &Call, index: usize) -> Result<i32> {
    let device = match (call.symbol.name.ends_with("_v2"), call.int(index)) {
        (false, device) => device,
        (true, LOCATION_DEVICE) => (call.word(index) >> 32) as i32,
        (true, LOCATION_HOST..=4) => CPU,
        (true, _) => return Err(Status::INVALID_VALUE),
    };
    let exists = (CPU..driver::device_count()?).contains(&device);
    if exists {
        Ok(device)
    } else {
        Err(Status::INVALID_DEVICE)
    }
}

fn need_concurrent_access(managed: &Managed, call: &Call) -> Result {
    managed.fault.map_or(Ok(()), |fault| {
        fault.may_refuse(call, "managed memory", Status::INVALID_DEVICE)
    })
}

fn prefetch(managed: &Managed, call: &Call) -> Result {
    let destination = location(call, 2)?;
    need_concurrent_access(managed, call)?;
    with_hints(managed, call, 0, |hints| {
        hints.prefetched = Some(destination);
        Ok(())
    })
}

fn batch(managed: &Managed, call: &mut Call) -> Result {
    // SAFETY: the arguments begin with the addresses, their sizes and their count.
    let first = (call.word(2) > 0).then(|| unsafe { call.pointer(0) }.get());
    match first {
        Some(Ok(address)) if managed.regions.locked().containing(address).is_some() => {
            need_concurrent_access(managed, call)
        }
        _ => call.proceed(),
    }
}

fn advise(managed: &Managed, call: &Call) -> Result {
    const SET_READ_MOSTLY: i32 = 1;
    const UNSET_READ_MOSTLY: i32 = 2;
    const SET_PREFERRED_LOCATION: i32 = 3;
    const UNSET_PREFERRED_LOCATION: i32 = 4;
    const SET_ACCESSED_BY: i32 = 5;
    const UNSET_ACCESSED_BY: i32 = 6;
    let advice = call.int(2);
    let device = match advice {
        SET_PREFERRED_LOCATION | SET_ACCESSED_BY | UNSET_ACCESSED_BY => location(call, 3)?,
        _ => CPU,
    };
    if device != CPU {
        need_concurrent_access(managed, call)?;
    }
    with_hints(managed, call, 0, |hints| {
        match advice {
            SET_READ_MOSTLY | UNSET_READ_MOSTLY => hints.read_mostly = advice == SET_READ_MOSTLY,
            SET_PREFERRED_LOCATION => hints.preferred = Some(device),
            UNSET_PREFERRED_LOCATION => hints.preferred = None,
            SET_ACCESSED_BY => drop(hints.accessed_by.insert(device)),
            UNSET_ACCESSED_BY => drop(hints.accessed_by.remove(&device)),
            _ => return Err(Status::INVALID_VALUE),
        }
        Ok(())
    })
}

fn recall(managed: &Managed, call: &Call) -> Result {
    // SAFETY: the arguments begin `void *data, size_t dataSize, CUmem_range_attribute attribute`.
    with_hints(managed, call, 3, |hints| unsafe {
        hints.write(call.int(2), call.word(0), call.word(1))
    })
}

fn recall_each(managed: &Managed, call: &Call) -> Result {
    with_hints(managed, call, 4, |hints| {
        // SAFETY: the arguments begin with arrays of places, sizes and attributes, and their length.
        (0..call.word(3) as usize).try_for_each(|index| unsafe {
            let [place, size] = [0, 1].map(|array| call.pointer(array).at(index).get());
            hints.write(call.pointer(2).at(index).get()?, place?, size?)
        })
    })
}

impl Hints {
    /// Writes a `CUmem_range_attribute`.
    ///
    /// # Safety
    /// `place` is 0, or the address of `size` bytes.
    unsafe fn write(&self, attribute: i32, place: u64, size: u64) -> Result {
        let id = |location: Option<i32>| location.unwrap_or(NOWHERE);
        let kind = |location| match location {
            None => 0,
            Some(CPU) => LOCATION_HOST,
            Some(_) => LOCATION_DEVICE,
        };
        let values = match attribute {
            _ if size == 0 || !size.is_multiple_of(4) => return Err(Status::INVALID_VALUE),
            3 => self.accessed_by.iter().copied().collect(),
            _ if size != 4 => return Err(Status::INVALID_VALUE),
            1 => vec![i32::from(self.read_mostly)],
            2 | 6 => vec![id(self.preferred)],
            4 | 8 => vec![id(self.prefetched)],
            5 => vec![kind(self.preferred)],
            7 => vec![kind(self.prefetched)],
            _ => return Err(Status::INVALID_VALUE),
        };
        (0..size as usize / 4).try_for_each(|index| {
            // SAFETY: the caller's promise.
            unsafe { Pointer::new(place).at(index) }.set(id(values.get(index).copied()))
        })
    }
}
