//! Prefetches and advice, which a driver refuses for pinned memory.
//!
//! They move nothing, and are remembered for the whole allocation. A device without concurrent
//! access refuses those that need it.

use std::collections::BTreeSet;

use shakedown_cuda::types::{Address, Location};
use shakedown_cuda::{Lock, Out, Result, Signature, Status};

use super::Managed;
use crate::abi::Call;
use crate::driver;
use crate::layer::{Hook, hooks};

/// `CU_DEVICE_CPU` and `CU_DEVICE_INVALID`.
const CPU: i32 = -1;
const NOWHERE: i32 = -2;

#[derive(Default)]
pub struct Hints {
    read_mostly: bool,
    preferred: Option<i32>,
    prefetched: Option<i32>,
    accessed_by: BTreeSet<i32>,
}

pub fn hook(managed: &'static Managed, signature: &Signature) -> Option<Hook> {
    let is_ours = |address| managed.regions.locked().containing(address).is_some();
    let if_ours = move |call: &Call, address, answer: &dyn Fn() -> Result| {
        if is_ours(address) {
            answer()
        } else {
            call.proceed()
        }
    };
    hooks!(signature, |call| {
        cuMemPrefetchAsync: { dev_ptr, count, dst_device } => if_ours(call, dev_ptr, &|| {
            prefetch(managed, call, (dev_ptr, count), Location::of_ordinal(dst_device))
        }),
        cuMemPrefetchAsync_v2: { dev_ptr, count, location }
            => if_ours(call, dev_ptr, &|| prefetch(managed, call, (dev_ptr, count), location)),
        cuMemAdvise: { dev_ptr, count, advice, device } => if_ours(call, dev_ptr, &|| {
            advise(managed, call, (dev_ptr, count), advice, Location::of_ordinal(device))
        }),
        cuMemAdvise_v2: { dev_ptr, count, advice, location } => if_ours(call, dev_ptr, &|| {
            advise(managed, call, (dev_ptr, count), advice, location)
        }),
        cuMemRangeGetAttribute: { data, data_size, attribute, dev_ptr, count } => {
            // SAFETY: the program gives the size of its place.
            let recall = |hints: &mut Hints| unsafe { hints.write(attribute, data, data_size) };
            if_ours(call, dev_ptr, &|| with_hints(managed, (dev_ptr, count), recall))
        },
        cuMemRangeGetAttributes:
            { data, data_sizes, attributes, num_attributes: n, dev_ptr, count } => {
            // SAFETY: the program gives the length of the three arrays, and the size of each place.
            let recall = |hints: &mut Hints| unsafe {
                let (places, sizes) = (data.input().first(n)?, data_sizes.input().first(n)?);
                let attributes = attributes.input().first(n)?;
                (0..n).try_for_each(|at| hints.write(attributes[at], places[at], sizes[at]))
            };
            if_ours(call, dev_ptr, &|| with_hints(managed, (dev_ptr, count), recall))
        },
        cuMemPrefetchBatchAsync | cuMemDiscardBatchAsync | cuMemDiscardAndPrefetchBatchAsync:
            { dptrs, count } => match count > 0 && dptrs.get().is_ok_and(is_ours) {
                true => need_concurrent_access(managed, call),
                false => call.proceed(),
            },
    })
}

/// An address and a size.
type Range = (Address, usize);

fn with_hints(managed: &Managed, range: Range, f: impl FnOnce(&mut Hints) -> Result) -> Result {
    let (address, bytes) = (range.0, range.1 as u64);
    let mut regions = managed.regions.locked();
    let region = regions.containing(address).ok_or(Status::INVALID_VALUE)?;
    if bytes == 0 || bytes > region.bytes.saturating_sub(address - region.pages.view) {
        return Err(Status::INVALID_VALUE);
    }
    f(&mut region.hints)
}

/// An ordinal or [`CPU`].
fn ordinal(location: Location) -> Result<i32> {
    let device = match location.kind {
        Location::DEVICE => location.id,
        Location::HOST..=Location::HOST_NUMA_CURRENT => CPU,
        _ => return Err(Status::INVALID_VALUE),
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

fn prefetch(managed: &Managed, call: &Call, range: Range, to: Location) -> Result {
    let destination = ordinal(to)?;
    need_concurrent_access(managed, call)?;
    with_hints(managed, range, |hints| {
        hints.prefetched = Some(destination);
        Ok(())
    })
}

fn advise(managed: &Managed, call: &Call, range: Range, advice: u32, place: Location) -> Result {
    const SET_READ_MOSTLY: u32 = 1;
    const UNSET_READ_MOSTLY: u32 = 2;
    const SET_PREFERRED_LOCATION: u32 = 3;
    const UNSET_PREFERRED_LOCATION: u32 = 4;
    const SET_ACCESSED_BY: u32 = 5;
    const UNSET_ACCESSED_BY: u32 = 6;
    let device = match advice {
        SET_PREFERRED_LOCATION | SET_ACCESSED_BY | UNSET_ACCESSED_BY => ordinal(place)?,
        _ => CPU,
    };
    if device != CPU {
        need_concurrent_access(managed, call)?;
    }
    with_hints(managed, range, |hints| {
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

impl Hints {
    /// Writes a `CUmem_range_attribute`.
    ///
    /// # Safety
    /// `place` is 0, or the address of `size` bytes.
    unsafe fn write(&self, attribute: u32, place: Address, size: usize) -> Result {
        let id = |location: Option<i32>| location.unwrap_or(NOWHERE);
        let kind = |location| match location {
            None => 0,
            Some(CPU) => Location::HOST as i32,
            Some(_) => Location::DEVICE as i32,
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
        let padded: Vec<_> = (0..size / 4)
            .map(|at| id(values.get(at).copied()))
            .collect();
        // SAFETY: the caller's promise.
        unsafe { Out::at(place).set_all(&padded) }
    }
}
