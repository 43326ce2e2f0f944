//! Managed memory. The host and the devices share its pages, so nothing ever migrates.

use shakedown_cuda::types::{Address, Location};
use shakedown_cuda::{Handle, Lock, Out, Result, Status, require};

use super::memory::publish;
use crate::context;
use crate::driver::device;
use crate::memory::{Advice, Allocation, Kind, space};
use crate::stream::Stream;

const ATTACH_GLOBAL: u32 = 1;
const ATTACH_HOST: u32 = 2;
const ATTACH_SINGLE: u32 = 4;
const CPU: i32 = -1;
const NO_DEVICE: i32 = -2;

pub fn cuMemAllocManaged(address: Out<u64>, size: usize, flags: u32) -> Result {
    let context = context::current()?;
    require(size > 0 && matches!(flags, ATTACH_GLOBAL | ATTACH_HOST))?;
    publish(&address, || {
        Allocation::managed(context.owner(), size as u64)
    })
}

pub fn cuStreamAttachMemAsync(stream: Handle, address: u64, size: usize, flags: u32) -> Result {
    let stream = Stream::get(stream)?;
    require(
        matches!(flags, ATTACH_GLOBAL | ATTACH_HOST)
            || flags == ATTACH_SINGLE && !stream.is_legacy(),
    )?;
    let found = space::starting_at(address).ok_or(Status::INVALID_VALUE)?;
    require(matches!(found.kind, Kind::Managed(_)) && (size == 0 || size as u64 == found.length))
}

pub fn cuMemPrefetchAsync(address: u64, size: usize, ordinal: i32, stream: Handle) -> Result {
    cuMemPrefetchAsync_v2(address, size, Location::of_ordinal(ordinal), 0, stream)
}

pub fn cuMemPrefetchAsync_v2(
    address: u64,
    size: usize,
    to: Location,
    flags: u32,
    stream: Handle,
) -> Result {
    Stream::get(stream)?;
    require(flags == 0)?;
    let to = checked(to)?;
    with_advice(address, size, |advice| {
        advice.last_prefetch = Some(to);
        Ok(())
    })
}

pub fn cuMemAdvise(address: u64, size: usize, hint: u32, ordinal: i32) -> Result {
    cuMemAdvise_v2(address, size, hint, Location::of_ordinal(ordinal))
}

pub fn cuMemAdvise_v2(address: u64, size: usize, hint: u32, place: Location) -> Result {
    with_advice(address, size, |advice| {
        match hint {
            1 | 2 => advice.read_mostly = hint == 1,
            3 => advice.preferred = Some(checked(place)?),
            4 => advice.preferred = None,
            5 | 6 => {
                let place = checked(place)?;
                advice.accessed_by.retain(|&other| other != place);
                advice.accessed_by.extend((hint == 5).then_some(place));
            }
            _ => return Err(Status::INVALID_VALUE),
        }
        Ok(())
    })
}

pub fn cuMemRangeGetAttribute(
    data: Address,
    bytes: usize,
    attribute: u32,
    address: u64,
    size: usize,
) -> Result {
    // SAFETY: the caller gives a place of so many bytes.
    let data = unsafe { Out::at(data) };
    let ordinal = |place: Option<Location>| place.map_or(NO_DEVICE, |place| place.id);
    let kind = |place: Option<Location>| place.map_or(0, |place| place.kind as i32);
    require(bytes == 4 || attribute == 3 && bytes > 0 && bytes.is_multiple_of(4))?;
    with_advice(address, size, |advice| match attribute {
        1 => data.set(advice.read_mostly.into()),
        2 | 6 => data.set(ordinal(advice.preferred)),
        4 | 8 => data.set(ordinal(advice.last_prefetch)),
        5 => data.set(kind(advice.preferred)),
        7 => data.set(kind(advice.last_prefetch)),
        3 => {
            let users = (0..bytes / 4).map(|at| ordinal(advice.accessed_by.get(at).copied()));
            // SAFETY: the caller gives the size of its array.
            unsafe { data.set_all(&users.collect::<Vec<_>>()) }
        }
        _ => Err(Status::INVALID_VALUE),
    })
}

pub fn cuMemRangeGetAttributes(
    data: Out<Address>,
    bytes: Out<usize>,
    attributes: Out<u32>,
    count: usize,
    address: u64,
    size: usize,
) -> Result {
    // SAFETY: the caller gives the length of the three arrays.
    let (data, bytes, attributes) = unsafe {
        (
            data.input().first(count)?,
            bytes.input().first(count)?,
            attributes.input().first(count)?,
        )
    };
    (0..count).try_for_each(|at| {
        cuMemRangeGetAttribute(data[at], bytes[at], attributes[at], address, size)
    })
}

fn with_advice(address: u64, size: usize, action: impl FnOnce(&mut Advice) -> Result) -> Result {
    context::current()?;
    let found =
        space::find(address).filter(|found| (1..=found.end() - address).contains(&(size as u64)));
    match found.as_ref().map(|found| &found.kind) {
        Some(Kind::Managed(advice)) => action(&mut advice.locked()),
        _ => Err(Status::INVALID_VALUE),
    }
}

fn checked(place: Location) -> Result<Location> {
    match place.kind {
        Location::DEVICE => device(place.id).map(|_| place),
        Location::HOST..=Location::HOST_NUMA_CURRENT => Ok(Location::of_ordinal(CPU)),
        _ => Err(Status::INVALID_VALUE),
    }
}
