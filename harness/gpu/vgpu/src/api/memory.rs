//! Allocating device memory and page-locked host memory.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use shakedown_cuda::{Out, Result, Status, require};

use crate::context;
use crate::graph::capture;
use crate::memory::{Allocation, Kind, space};

const PITCH_ALIGNMENT: usize = 512;
const DEVICE_MAP: u32 = 2;

pub use cuMemHostRegister_v2 as cuMemHostRegister;

pub fn cuMemGetInfo_v2(free: Out<usize>, total: Out<usize>) -> Result {
    let arena = &context::current()?.device.arena;
    free.offer(arena.free_bytes() as usize);
    total.offer(arena.capacity as usize);
    Ok(())
}

pub fn cuMemAlloc_v2(address: Out<u64>, size: usize) -> Result {
    let context = context::current()?;
    require(size > 0)?;
    publish(&address, || {
        Allocation::on_device(context.owner(), Kind::Device, size as u64)
    })
}

pub fn cuMemAllocPitch_v2(
    address: Out<u64>,
    pitch: Out<usize>,
    width: usize,
    height: usize,
    element: u32,
) -> Result {
    require(matches!(element, 4 | 8 | 16))?;
    let row = width
        .checked_next_multiple_of(PITCH_ALIGNMENT)
        .ok_or(Status::OUT_OF_MEMORY)?;
    pitch.set(row)?;
    cuMemAlloc_v2(address, row.saturating_mul(height))
}

pub fn cuMemFree_v2(address: u64) -> Result {
    context::admit()?;
    if address == 0 {
        return Ok(());
    }
    context::current()?;
    capture::check_unsafe_call()?;
    free(&*claim(address)?)
}

pub fn cuMemGetAddressRange_v2(start: Out<u64>, size: Out<usize>, address: u64) -> Result {
    context::current()?;
    let allocation = space::find(address).ok_or(Status::NOT_FOUND)?;
    start.offer(allocation.address);
    size.offer(allocation.length as usize);
    Ok(())
}

pub fn cuMemAllocHost_v2(address: Out<u64>, size: usize) -> Result {
    cuMemHostAlloc(address, size, 0)
}

pub fn cuMemHostAlloc(address: Out<u64>, size: usize, flags: u32) -> Result {
    let context = context::current()?;
    require(flags < 8)?;
    if size == 0 {
        return address.set(0);
    }
    publish(&address, || {
        Allocation::pinned(context.owner(), size as u64, flags)
    })
}

pub fn cuMemFreeHost(address: u64) -> Result {
    context::current()?;
    if address == 0 {
        return Ok(());
    }
    capture::check_unsafe_call()?;
    let pinned =
        space::starting_at(address).filter(|found| matches!(found.kind, Kind::Pinned { .. }));
    free(&*pinned.ok_or(Status::INVALID_VALUE)?)
}

pub fn cuMemHostRegister_v2(address: u64, size: usize, flags: u32) -> Result {
    let context = context::current()?;
    capture::check_unsafe_call()?;
    let end = address
        .checked_add(size as u64)
        .ok_or(Status::INVALID_VALUE)?;
    require(address != 0 && size != 0 && flags < 16)?;
    require(
        space::find(address).is_none_or(|found| matches!(found.kind, Kind::Registered { .. })),
    )?;
    space::insert(Allocation::registered(
        context.owner(),
        address..end,
        flags,
    )?)
    .map(drop)
}

pub fn cuMemHostUnregister(address: u64) -> Result {
    context::current()?;
    capture::check_unsafe_call()?;
    let found = space::find(address).ok_or(Status::HOST_MEMORY_NOT_REGISTERED)?;
    require(found.address == address && matches!(found.kind, Kind::Registered { .. }))?;
    free(&found)
}

pub fn cuMemHostGetDevicePointer_v2(result: Out<u64>, address: u64, flags: u32) -> Result {
    context::current()?;
    require(flags == 0 && space::find(address).is_some_and(|found| !found.is_on_device()))?;
    result.set(address)
}

pub fn cuMemHostGetFlags(flags: Out<u32>, address: u64) -> Result {
    context::current()?;
    let found = space::find(address).and_then(|found| found.host_flags());
    flags.set(found.ok_or(Status::INVALID_VALUE)? | DEVICE_MAP)
}

/// Allocates, and hands the address to the caller.
pub fn publish(address: &Out<u64>, allocate: impl FnOnce() -> Result<Allocation>) -> Result {
    capture::check_unsafe_call()?;
    address.set_with(|| Ok(space::insert(allocate()?)?.address))
}

/// The allocation that `address` may free. Only the first to ask gets it.
pub fn claim(address: u64) -> Result<Arc<Allocation>> {
    let found = space::starting_at(address).ok_or(Status::INVALID_VALUE)?;
    require(matches!(
        found.kind,
        Kind::Device | Kind::Pooled(_) | Kind::Managed(_)
    ))?;
    require(found.variable.is_none() && !found.doomed.swap(true, Relaxed))?;
    Ok(found)
}

/// Freeing waits for the device, as on hardware.
fn free(allocation: &Allocation) -> Result {
    let context = context::get(allocation.owner.context).or_else(|_| context::top())?;
    let outcome = context.synchronise();
    space::remove(allocation);
    outcome
}
