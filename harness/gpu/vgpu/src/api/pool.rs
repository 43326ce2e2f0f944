//! Stream-ordered allocation.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use shakedown_cuda::types::{Access, Address, Location, PoolProperties};
use shakedown_cuda::{Handle, In, Lock, Out, Result, Status, require};

use super::memory::{claim, publish};
use crate::device::Device;
use crate::driver::device;
use crate::graph::{Graph, Scratch, Task, capture};
use crate::memory::{Allocation, Kind, Owner, POOLS, Pool, space};
use crate::stream::{Nature, Stream};
use crate::{context, report};

const PINNED: u32 = 1;
const READ_WRITE: u32 = 3;

pub fn cuMemAllocAsync(address: Out<u64>, size: usize, stream: Handle) -> Result {
    let stream = Stream::get(stream)?;
    let pool = stream.context.device.current_pool.locked().clone();
    allocate(&address, size, &pool, &stream)
}

pub fn cuMemAllocFromPoolAsync(
    address: Out<u64>,
    size: usize,
    pool: Handle,
    stream: Handle,
) -> Result {
    allocate(&address, size, &get(pool)?, &Stream::get(stream)?)
}

pub fn cuMemFreeAsync(address: u64, stream: Handle) -> Result {
    let stream = Stream::get(stream)?;
    if address == 0 {
        return Ok(());
    }
    if capture::add(&stream, |graph| free_in(graph, address))? {
        return Ok(());
    }
    capture::check_stream(&stream)?;
    let allocation = claim(address)?;
    stream
        .enqueue(Nature::Marker, None, move || space::remove(&allocation))
        .map(drop)
}

pub fn cuDeviceGetDefaultMemPool(pool: Out<Handle>, ordinal: i32) -> Result {
    pool.set(device(ordinal)?.default_pool.handle)
}

pub fn cuDeviceGetMemPool(pool: Out<Handle>, ordinal: i32) -> Result {
    pool.set(device(ordinal)?.current_pool.locked().handle)
}

pub fn cuDeviceSetMemPool(ordinal: i32, pool: Handle) -> Result {
    let (device, pool) = (device(ordinal)?, get(pool)?);
    require(pool.ordinal == ordinal)?;
    *device.current_pool.locked() = pool;
    Ok(())
}

pub fn cuMemGetDefaultMemPool(pool: Out<Handle>, place: Out<Location>, kind: u32) -> Result {
    cuDeviceGetDefaultMemPool(pool, home(place.get()?, kind)?.ordinal)
}

pub fn cuMemGetMemPool(pool: Out<Handle>, place: Out<Location>, kind: u32) -> Result {
    cuDeviceGetMemPool(pool, home(place.get()?, kind)?.ordinal)
}

pub fn cuMemSetMemPool(place: Out<Location>, kind: u32, pool: Handle) -> Result {
    cuDeviceSetMemPool(home(place.get()?, kind)?.ordinal, pool)
}

pub fn cuMemPoolCreate(pool: Out<Handle>, properties: In<PoolProperties>) -> Result {
    let properties = properties.get()?;
    let device = home(properties.location, properties.allocation_type)?;
    if properties.handle_types != 0 {
        return Err(report::lacks("memory pools that processes share"));
    }
    let limit = if properties.max_size == 0 {
        u64::MAX
    } else {
        properties.max_size as u64
    };
    pool.set_with(|| Ok(Pool::create(device.ordinal, limit).handle))
}

pub fn cuMemPoolDestroy(pool: Handle) -> Result {
    let device = device(get(pool)?.ordinal)?;
    require(pool != device.default_pool.handle)?;
    let mut current = device.current_pool.locked();
    if current.handle == pool {
        *current = device.default_pool.clone();
    }
    POOLS.remove(pool).map(drop)
}

pub fn cuMemPoolTrimTo(pool: Handle, _keep: usize) -> Result {
    get(pool).map(drop)
}

pub fn cuMemPoolGetAttribute(pool: Handle, attribute: u32, value: Address) -> Result {
    let pool = get(pool)?;
    let state = pool.state.locked();
    // SAFETY: each attribute is written with its documented type.
    unsafe {
        match attribute {
            1..=3 => Out::at(value).set(state.reuse_policies[attribute as usize - 1]),
            4 => Out::at(value).set(state.release_threshold),
            5 | 7 => Out::at(value).set(state.used),
            6 | 8 => Out::at(value).set(state.most_used),
            _ => Err(Status::INVALID_VALUE),
        }
    }
}

pub fn cuMemPoolSetAttribute(pool: Handle, attribute: u32, value: Address) -> Result {
    let pool = get(pool)?;
    let mut state = pool.state.locked();
    require(value != 0)?;
    // SAFETY: each attribute is read with its documented type.
    unsafe {
        match attribute {
            1..=3 => state.reuse_policies[attribute as usize - 1] = Out::at(value).get()?,
            4 => state.release_threshold = Out::at(value).get()?,
            6 | 8 => state.most_used = state.used,
            _ => return Err(Status::INVALID_VALUE),
        }
    }
    Ok(())
}

pub fn cuMemPoolSetAccess(pool: Handle, grants: In<Access>, count: usize) -> Result {
    let pool = get(pool)?;
    // SAFETY: the caller gives the length of its array.
    for grant in unsafe { grants.first(count)? } {
        let ordinal = home(grant.location, PINNED)?.ordinal;
        let users = &mut pool.state.locked().users;
        match grant.flags {
            READ_WRITE => users.insert(ordinal),
            0 if ordinal != pool.ordinal => users.remove(&ordinal),
            _ => return Err(Status::INVALID_VALUE),
        };
    }
    Ok(())
}

pub fn cuMemPoolGetAccess(flags: Out<u32>, pool: Handle, place: Out<Location>) -> Result {
    let ordinal = home(place.get()?, PINNED)?.ordinal;
    let allowed = get(pool)?.state.locked().users.contains(&ordinal);
    flags.set(if allowed { READ_WRITE } else { 0 })
}

/// A graph frees only what it has allocated, and only once.
fn free_in(graph: &Graph, address: u64) -> Result<Task> {
    let latest = graph
        .nodes
        .values()
        .rev()
        .find_map(|node| match &node.task {
            Task::Allocate(memory) if memory.0.address == address => Some(true),
            &Task::Free(freed) if freed == address => Some(false),
            _ => None,
        });
    require(latest == Some(true)).map(|()| Task::Free(address))
}

fn get(pool: Handle) -> Result<Arc<Pool>> {
    context::admit()?;
    POOLS.get(pool).map_err(|_| Status::INVALID_VALUE)
}

fn home(place: Location, allocation_type: u32) -> Result<&'static Device> {
    require(place.kind != 0 && allocation_type != 0)?;
    if place.kind != Location::DEVICE || allocation_type != PINNED {
        return Err(report::lacks("pools of host or managed memory"));
    }
    device(place.id)
}

fn allocate(address: &Out<u64>, size: usize, pool: &Arc<Pool>, stream: &Stream) -> Result {
    if size == 0 {
        return address.set(0);
    }
    let owner = Owner {
        device: device(pool.ordinal)?,
        context: Handle::NULL,
    };
    let attempt = || Allocation::on_device(owner, Kind::Pooled(pool.clone()), size as u64);
    let frontier = capture::with(stream, |capture| Ok(capture.frontier(stream).clone()))?;
    let set_aside = |graph: &mut Graph| {
        let memory = match graph.spare_block(&frontier.unwrap_or_default(), size as u64) {
            Some(memory) => memory,
            None => Arc::new(Scratch(space::insert(attempt()?)?)),
        };
        // Only the graph may free it.
        memory.0.doomed.store(true, Relaxed);
        address.set(memory.0.address)?;
        Ok(Task::Allocate(memory))
    };
    if capture::add(stream, set_aside)? {
        return Ok(());
    }
    capture::check_stream(stream)?;
    publish(address, || {
        attempt().or_else(|_| {
            // Frees that are still queued may make room.
            stream.context.drain();
            attempt()
        })
    })
}
