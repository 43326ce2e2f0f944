//! Making, freeing and describing the stand-ins for managed allocations.

use shakedown_cuda::{Lock, Result, Status};

use super::Managed;
use super::pages::Pages;
use super::regions::{Attach, Origin, Region};
use crate::abi::{Call, Pointer};
use crate::driver::{self, Context, memory_type, pointer_attribute};
use crate::fault;
use crate::layer::{self, Hook};
use crate::queue::Stream;
use crate::symbol::Symbol;

const ATTACH_GLOBAL: i32 = 1;
const ATTACH_HOST: i32 = 2;
const ATTACH_SINGLE: i32 = 4;
const ALLOCATION_MANAGED: i32 = 2;

pub fn hook(managed: &'static Managed, symbol: Symbol) -> Option<Hook> {
    let handler = match symbol.name {
        "cuMemAllocManaged" => allocate,
        "cuMemFree_v2" | "cuMemFreeAsync" => free,
        "cuStreamAttachMemAsync" => attach,
        "cuPointerGetAttribute" => describe,
        "cuPointerGetAttributes" => describe_each,
        "cuMemGetAddressRange_v2" => address_range,
        "cuMemPoolCreate" | "cuMemGetDefaultMemPool" | "cuMemGetMemPool" => refuse_managed_pool,
        _ => return None,
    };
    layer::hook(move |call| handler(managed, call))
}

fn allocate(managed: &Managed, call: &mut Call) -> Result {
    let context = driver::current_context();
    if context == Context::default() {
        return driver::device_count().and(Err(Status::INVALID_CONTEXT));
    }
    let bytes = call.word(1);
    let attach = match call.int(2) {
        ATTACH_GLOBAL if bytes > 0 => Attach::Global,
        ATTACH_HOST if bytes > 0 => Attach::Host,
        _ => return Err(Status::INVALID_VALUE),
    };
    let pages = Pages::new(bytes).map_err(|_| Status::OUT_OF_MEMORY)?;
    // SAFETY: the first argument is `CUdeviceptr *dptr`.
    let address = unsafe { call.pointer(0) };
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
        Err(error) if driver::is_sticky(error) => return Err(error),
        Err(Status(code)) => format!("pinning {} bytes gave error {code}", pages.length),
    };
    fault::unsupported(format!("host memory in place of managed memory: {problem}"));
    Err(Status::NOT_SUPPORTED)
}

fn free(managed: &Managed, call: &mut Call) -> Result {
    let address = call.word(0);
    let Some((start, _)) = stand_in(managed, address) else {
        return call.proceed();
    };
    if start != address {
        return Err(Status::INVALID_VALUE);
    }
    // A kernel may still be using it, and the real call waits too.
    driver::synchronize_context().or_else(|error| {
        if driver::is_sticky(error) {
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
fn attach(managed: &Managed, call: &mut Call) -> Result {
    let (stream, address, bytes) = (
        Stream::named_in(call, call.word(0)),
        call.word(1),
        call.word(2),
    );
    let mut regions = managed.regions.locked();
    let Some(region) = regions.containing(address) else {
        drop(regions);
        return call.proceed();
    };
    let is_whole = address == region.pages.view && (bytes == 0 || bytes == region.bytes);
    region.attach = match call.int(3) {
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

fn describe(managed: &Managed, call: &mut Call) -> Result {
    call.proceed()?;
    let Some((_, bytes)) = stand_in(managed, call.word(2)) else {
        return Ok(());
    };
    // SAFETY: the arguments begin `void *data, CUpointer_attribute attribute`.
    unsafe { correct(call.word(1) as u32, call.word(0), bytes) }
}

fn describe_each(managed: &Managed, call: &mut Call) -> Result {
    call.proceed()?;
    let Some((_, bytes)) = stand_in(managed, call.word(3)) else {
        return Ok(());
    };
    // SAFETY: the arguments are a count, so many attributes, and so many places for them.
    (0..call.word(0) as u32 as usize).try_for_each(|index| unsafe {
        correct(
            call.pointer(1).at(index).get()?,
            call.pointer(2).at(index).get()?,
            bytes,
        )
    })
}

/// Turns what the driver said of pinned memory into what it says of managed memory.
///
/// # Safety
/// `place` is where the driver has just written that attribute.
unsafe fn correct(attribute: u32, place: u64, bytes: u64) -> Result {
    // SAFETY: each write is no wider than the driver's own.
    unsafe {
        match attribute {
            pointer_attribute::MEMORY_TYPE => Pointer::new(place).set(memory_type::DEVICE),
            pointer_attribute::IS_MANAGED => Pointer::new(place).set(true),
            pointer_attribute::RANGE_SIZE => Pointer::new(place).set(bytes),
            _ => Ok(()),
        }
    }
}

fn address_range(managed: &Managed, call: &mut Call) -> Result {
    let Some((start, bytes)) = stand_in(managed, call.word(2)) else {
        return call.proceed();
    };
    for (index, value) in [start, bytes].into_iter().enumerate() {
        // SAFETY: the arguments begin `CUdeviceptr *pbase, size_t *psize`. Either may be null.
        let _ = unsafe { call.pointer(index) }.set(value);
    }
    Ok(())
}

fn refuse_managed_pool(_: &Managed, call: &mut Call) -> Result {
    let kind = match call.symbol.name {
        // SAFETY: `CUmemPoolProps` begins with the allocation type.
        "cuMemPoolCreate" => unsafe { call.pointer(1) }.get()?,
        _ => call.int(2),
    };
    if kind != ALLOCATION_MANAGED {
        return call.proceed();
    }
    fault::unsupported("pools of managed memory: allocate with cuMemAllocManaged".into());
    Err(Status::NOT_SUPPORTED)
}
