//! Stream-ordered allocation.

use std::sync::Arc;

use shakedown_cuda::structs::{Access, Location, PoolProperties};
use shakedown_cuda::{Array, Handle, In, Lock, Out, Result, Status, entry_points, require};

use super::memory::{claim, publish};
use crate::device::Device;
use crate::driver::device;
use crate::memory::{Allocation, Kind, Owner, POOLS, Pool, space};
use crate::stream::{Nature, Stream};
use crate::{context, report};

const PINNED: u32 = 1;
const READ_WRITE: u32 = 3;

entry_points!(
    #[per_thread(cuMemAllocAsync_ptsz)]
    fn cuMemAllocAsync(address: Out<u64>, size: u64, stream: Handle) -> Result {
        let stream = Stream::get(stream)?;
        let pool = stream.context.device.current_pool.locked().clone();
        allocate(&address, size, &pool, &stream)
    }

    #[per_thread(cuMemAllocFromPoolAsync_ptsz)]
    fn cuMemAllocFromPoolAsync(
        address: Out<u64>,
        size: u64,
        pool: Handle,
        stream: Handle,
    ) -> Result {
        allocate(&address, size, &get(pool)?, &Stream::get(stream)?)
    }

    #[per_thread(cuMemFreeAsync_ptsz)]
    fn cuMemFreeAsync(address: u64, stream: Handle) -> Result {
        let stream = Stream::get(stream)?;
        if address == 0 {
            return Ok(());
        }
        let allocation = claim(address)?;
        stream
            .enqueue(Nature::Marker, None, move || space::remove(&allocation))
            .map(drop)
    }

    fn cuDeviceGetDefaultMemPool(pool: Out<Handle>, ordinal: i32) -> Result {
        pool.set(device(ordinal)?.default_pool.handle)
    }

    fn cuDeviceGetMemPool(pool: Out<Handle>, ordinal: i32) -> Result {
        pool.set(device(ordinal)?.current_pool.locked().handle)
    }

    fn cuDeviceSetMemPool(ordinal: i32, pool: Handle) -> Result {
        let (device, pool) = (device(ordinal)?, get(pool)?);
        require(pool.ordinal == ordinal)?;
        *device.current_pool.locked() = pool;
        Ok(())
    }

    fn cuMemGetDefaultMemPool(pool: Out<Handle>, place: In<Location>, kind: u32) -> Result {
        cuDeviceGetDefaultMemPool(pool, home(*place.get()?, kind)?.ordinal)
    }

    fn cuMemGetMemPool(pool: Out<Handle>, place: In<Location>, kind: u32) -> Result {
        cuDeviceGetMemPool(pool, home(*place.get()?, kind)?.ordinal)
    }

    fn cuMemSetMemPool(place: In<Location>, kind: u32, pool: Handle) -> Result {
        cuDeviceSetMemPool(home(*place.get()?, kind)?.ordinal, pool)
    }

    fn cuMemPoolCreate(pool: Out<Handle>, properties: In<PoolProperties>) -> Result {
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

    fn cuMemPoolDestroy(pool: Handle) -> Result {
        let device = device(get(pool)?.ordinal)?;
        require(pool != device.default_pool.handle)?;
        let mut current = device.current_pool.locked();
        if current.handle == pool {
            *current = device.default_pool.clone();
        }
        POOLS.remove(pool).map(drop)
    }

    fn cuMemPoolTrimTo(pool: Handle, _keep: u64) -> Result {
        get(pool).map(drop)
    }

    fn cuMemPoolGetAttribute(pool: Handle, attribute: u32, value: Out<i32>) -> Result {
        let pool = get(pool)?;
        let state = pool.state.locked();
        let bytes = match attribute {
            1..=3 => return value.set(state.reuse_policies[attribute as usize - 1]),
            4 => state.release_threshold,
            5 | 7 => state.used,
            6 | 8 => state.most_used,
            _ => return Err(Status::INVALID_VALUE),
        };
        // SAFETY: these attributes are documented as 64-bit numbers.
        unsafe { value.cast() }.set(bytes)
    }

    fn cuMemPoolSetAttribute(pool: Handle, attribute: u32, value: *const i32) -> Result {
        let pool = get(pool)?;
        let mut state = pool.state.locked();
        require(!value.is_null())?;
        // SAFETY: each attribute is read with its documented type.
        unsafe {
            match attribute {
                1..=3 => state.reuse_policies[attribute as usize - 1] = value.read_unaligned(),
                4 => state.release_threshold = value.cast::<u64>().read_unaligned(),
                6 | 8 => state.most_used = state.used,
                _ => return Err(Status::INVALID_VALUE),
            }
        }
        Ok(())
    }

    fn cuMemPoolSetAccess(pool: Handle, grants: Array<Access>, count: usize) -> Result {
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

    fn cuMemPoolGetAccess(flags: Out<u32>, pool: Handle, place: In<Location>) -> Result {
        let ordinal = home(*place.get()?, PINNED)?.ordinal;
        let allowed = get(pool)?.state.locked().users.contains(&ordinal);
        flags.set(if allowed { READ_WRITE } else { 0 })
    }
);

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

fn allocate(address: &Out<u64>, size: u64, pool: &Arc<Pool>, stream: &Stream) -> Result {
    if size == 0 {
        return address.set(0);
    }
    let owner = Owner {
        device: device(pool.ordinal)?,
        context: Handle::NULL,
    };
    let attempt = || Allocation::on_device(owner, Kind::Pooled(pool.clone()), size);
    publish(address, || {
        attempt().or_else(|_| {
            // Frees that are still queued may make room.
            stream.context.drain();
            attempt()
        })
    })
}
