//! Making, freeing and describing the stand-ins for managed allocations.

use std::iter::zip;

use shakedown_cuda::types::{Address, memory_type};
use shakedown_cuda::{Driver, Lock, Out, Result, Signature, Status};

use super::Managed;
use super::pages::Pages;
use super::regions::{Attach, Origin, Region};
use crate::abi::Call;
use crate::driver::{self, Context, Underlying, pointer_attribute};
use crate::fault;
use crate::layer::{Hook, hooks};
use crate::queue::Stream;

const ATTACH_GLOBAL: u32 = 1;
const ATTACH_HOST: u32 = 2;
const ATTACH_SINGLE: u32 = 4;
const ALLOCATION_MANAGED: u32 = 2;

pub fn hook(managed: &'static Managed, signature: &Signature) -> Option<Hook> {
    hooks!(signature, |call| {
        cuMemAllocManaged: { dptr, bytesize, flags }
            => allocate(managed, dptr, bytesize as u64, flags),
        cuMemFree_v2 | cuMemFreeAsync: { dptr } => free(managed, call, dptr),
        cuStreamAttachMemAsync: { h_stream, dptr, length, flags }
            => attach(managed, call, Stream::named_in(call, h_stream), dptr, length as u64, flags),
        cuPointerGetAttribute: { data, attribute, ptr } => {
            call.proceed()?;
            // SAFETY: the driver has just written the attribute there.
            unsafe { correct(managed, ptr, &[attribute], &[data]) }
        },
        cuPointerGetAttributes: { num_attributes, attributes, data, ptr } => {
            call.proceed()?;
            let count = num_attributes as usize;
            // SAFETY: the driver has just written so many attributes to so many places.
            unsafe {
                correct(managed, ptr, attributes.input().first(count)?, data.input().first(count)?)
            }
        },
        cuMemGetAddressRange_v2: { pbase, psize, dptr } => {
            let Some((start, bytes)) = stand_in(managed, dptr) else {
                return call.proceed();
            };
            pbase.offer(start);
            psize.offer(bytes as usize);
            Ok(())
        },
        cuMemPoolCreate: { pool_props }
            => refuse_managed_pool(call, pool_props.get()?.allocation_type),
        cuMemGetDefaultMemPool | cuMemGetMemPool: { kind } => refuse_managed_pool(call, kind),
    })
}

fn allocate(managed: &Managed, address: Out<Address>, bytes: u64, flags: u32) -> Result {
    let context = driver::current_context();
    if context == Context::default() {
        return driver::device_count().and(Err(Status::INVALID_CONTEXT));
    }
    let attach = match flags {
        ATTACH_GLOBAL if bytes > 0 => Attach::Global,
        ATTACH_HOST if bytes > 0 => Attach::Host,
        _ => return Err(Status::INVALID_VALUE),
    };
    let pages = Pages::new(bytes).map_err(|_| Status::OUT_OF_MEMORY)?;
    address.set(0)?;
    pin(pages.view, &pages)?;
    pin(pages.alias, &pages).inspect_err(|_| driver::unpin(pages.view))?;
    address.set(pages.view)?;
    managed.regions.locked().insert(Region::new(
        pages,
        bytes,
        Origin::StandIn,
        Some(context),
        attach,
    ));
    Ok(())
}

/// Pins one of the two addresses, which the device must then know by the same number.
fn pin(address: u64, pages: &Pages) -> Result {
    // SAFETY: a region is unpinned before it is dropped, unless its context has ended.
    let problem = match unsafe { driver::pin(address, pages.length) } {
        Ok(on_device) if on_device == address => return Ok(()),
        Ok(_) => {
            driver::unpin(address);
            "this device maps it at another address".into()
        }
        Err(error) if error.is_sticky() => return Err(error),
        Err(Status(code)) => format!("pinning {} bytes gave error {code}", pages.length),
    };
    fault::unsupported(format!("host memory in place of managed memory: {problem}"));
    Err(Status::NOT_SUPPORTED)
}

fn free(managed: &Managed, call: &Call, address: Address) -> Result {
    let Some((start, _)) = stand_in(managed, address) else {
        return call.proceed();
    };
    if start != address {
        return Err(Status::INVALID_VALUE);
    }
    // A kernel may still be using it, and the real call waits too.
    Underlying.cuCtxSynchronize().or_else(|error| {
        if error.is_sticky() {
            Err(error)
        } else {
            Ok(())
        }
    })?;
    let region = managed
        .regions
        .locked()
        .remove(address)
        .ok_or(Status::INVALID_VALUE)?;
    driver::unpin(region.pages.view);
    driver::unpin(region.pages.alias);
    Ok(())
}

/// It takes effect at once, not in the stream's order.
fn attach(
    managed: &Managed,
    call: &Call,
    stream: Stream,
    address: Address,
    bytes: u64,
    flags: u32,
) -> Result {
    let mut regions = managed.regions.locked();
    let Some(region) = regions.containing(address) else {
        drop(regions);
        return call.proceed();
    };
    let is_whole = address == region.pages.view && (bytes == 0 || bytes == region.bytes);
    region.attach = match flags {
        _ if !is_whole => return Err(Status::INVALID_VALUE),
        ATTACH_GLOBAL => Attach::Global,
        ATTACH_HOST => Attach::Host,
        ATTACH_SINGLE if !stream.is_legacy() => Attach::Single(stream),
        _ => return Err(Status::INVALID_VALUE),
    };
    regions.settle();
    Ok(())
}

/// The start and size of the stand-in that holds the address.
fn stand_in(managed: &Managed, address: u64) -> Option<(u64, u64)> {
    let mut regions = managed.regions.locked();
    let region = regions.containing(address)?;
    (region.origin == Origin::StandIn).then_some((region.pages.view, region.bytes))
}

/// Turns what the driver said of pinned memory into what it says of managed memory.
///
/// # Safety
/// Each place is where the driver has just written its attribute of `address`.
unsafe fn correct(
    managed: &Managed,
    address: Address,
    attributes: &[u32],
    places: &[Address],
) -> Result {
    let Some((_, bytes)) = stand_in(managed, address) else {
        return Ok(());
    };
    // SAFETY: each write is no wider than the driver's own.
    zip(attributes, places).try_for_each(|(&attribute, &place)| unsafe {
        match attribute {
            pointer_attribute::MEMORY_TYPE => Out::at(place).set(memory_type::DEVICE),
            pointer_attribute::IS_MANAGED => Out::at(place).set(true),
            pointer_attribute::RANGE_SIZE => Out::at(place).set(bytes),
            _ => Ok(()),
        }
    })
}

fn refuse_managed_pool(call: &Call, kind: u32) -> Result {
    if kind != ALLOCATION_MANAGED {
        return call.proceed();
    }
    fault::unsupported("pools of managed memory: allocate with cuMemAllocManaged".into());
    Err(Status::NOT_SUPPORTED)
}
