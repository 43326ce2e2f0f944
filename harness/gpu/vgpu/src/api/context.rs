//! Contexts, primary ones included.

use std::sync::Arc;

use shakedown_cuda::types::{ContextParameters, Opaque};
use shakedown_cuda::{Handle, Lock, Out, Result, Status, require};

use crate::context::{self, Context, with_stack};
use crate::driver::device;
use crate::graph::capture;
use crate::report;
use crate::stream::PRIORITIES;

pub use cuCtxCreate_v2 as cuCtxCreate;
pub use cuCtxDestroy_v2 as cuCtxDestroy;
pub use cuCtxDestroy_v2 as cuCtxDetach;
pub use cuCtxPopCurrent_v2 as cuCtxPopCurrent;
pub use cuCtxPushCurrent_v2 as cuCtxPushCurrent;
pub use cuDevicePrimaryCtxRelease_v2 as cuDevicePrimaryCtxRelease;
pub use cuDevicePrimaryCtxReset_v2 as cuDevicePrimaryCtxReset;
pub use cuDevicePrimaryCtxSetFlags_v2 as cuDevicePrimaryCtxSetFlags;

pub fn cuDevicePrimaryCtxRetain(result: Out<Handle>, ordinal: i32) -> Result {
    let device = device(ordinal)?;
    context::sticky_error()?;
    result.set_with(|| {
        let mut primary = device.primary.locked();
        primary.users += 1;
        let flags = primary.flags;
        let context = primary
            .context
            .get_or_insert_with(|| Context::create(device, flags, true));
        context.activate(flags);
        Ok(context.handle)
    })
}

pub fn cuDevicePrimaryCtxRelease_v2(ordinal: i32) -> Result {
    context::admit()?;
    let mut primary = device(ordinal)?.primary.locked();
    primary.users = primary
        .users
        .checked_sub(1)
        .ok_or(Status::INVALID_CONTEXT)?;
    if primary.users == 0 {
        primary.shut_down();
    }
    Ok(())
}

pub fn cuDevicePrimaryCtxReset_v2(ordinal: i32) -> Result {
    context::admit()?;
    device(ordinal)?.primary.locked().shut_down();
    Ok(())
}

pub fn cuDevicePrimaryCtxSetFlags_v2(ordinal: i32, flags: u32) -> Result {
    let mut primary = device(ordinal)?.primary.locked();
    primary.flags = checked(flags)?;
    if let Some(context) = &primary.context {
        context.settings.locked().flags = flags;
    }
    Ok(())
}

pub fn cuDevicePrimaryCtxGetState(ordinal: i32, flags: Out<u32>, active: Out<i32>) -> Result {
    let primary = device(ordinal)?.primary.locked();
    flags.set(primary.flags)?;
    active.set(i32::from(
        primary
            .context
            .as_ref()
            .is_some_and(|context| context.is_active()),
    ))
}

pub fn cuCtxCreate_v2(result: Out<Handle>, flags: u32, ordinal: i32) -> Result {
    let device = device(ordinal)?;
    context::sticky_error()?;
    result.set_with(|| {
        let handle = Context::create(device, checked(flags)?, false).handle;
        with_stack(|stack| stack.push(handle));
        Ok(handle)
    })
}

pub fn cuCtxCreate_v3(
    result: Out<Handle>,
    _affinities: Out<Opaque<8>>,
    count: i32,
    flags: u32,
    ordinal: i32,
) -> Result {
    if count != 0 {
        return Err(report::lacks("contexts with an execution affinity"));
    }
    cuCtxCreate_v2(result, flags, ordinal)
}

pub fn cuCtxCreate_v4(
    result: Out<Handle>,
    parameters: Out<ContextParameters>,
    flags: u32,
    ordinal: i32,
) -> Result {
    match parameters.get() {
        Ok(given) if given.graphics != 0 => Err(report::lacks("contexts shared with graphics")),
        Ok(given) => cuCtxCreate_v3(result, Out::NULL, given.affinity_count, flags, ordinal),
        Err(_) => cuCtxCreate_v2(result, flags, ordinal),
    }
}

pub fn cuCtxDestroy_v2(handle: Handle) -> Result {
    let context = named(handle)?;
    if context.primary {
        return Err(Status::INVALID_CONTEXT);
    }
    context.shut_down();
    with_stack(|stack| stack.pop_if(|top| *top == handle));
    Ok(())
}

pub fn cuCtxPushCurrent_v2(handle: Handle) -> Result {
    named(handle)?;
    with_stack(|stack| stack.push(handle));
    Ok(())
}

pub fn cuCtxPopCurrent_v2(popped: Out<Handle>) -> Result {
    context::admit()?;
    popped.offer(with_stack(Vec::pop).ok_or(Status::INVALID_CONTEXT)?);
    Ok(())
}

pub fn cuCtxSetCurrent(handle: Handle) -> Result {
    context::admit()?;
    let context = (handle != Handle::NULL)
        .then(|| context::get(handle))
        .transpose()?;
    with_stack(|stack| {
        stack.pop();
        stack.extend(context.map(|context| context.handle));
    });
    Ok(())
}

pub fn cuCtxGetCurrent(result: Out<Handle>) -> Result {
    crate::driver::devices()?;
    result.set(with_stack(|stack| {
        stack.last().copied().unwrap_or_default()
    }))
}

pub fn cuCtxGetDevice(ordinal: Out<i32>) -> Result {
    cuCtxGetDevice_v2(ordinal, Handle::NULL)
}

pub fn cuCtxGetDevice_v2(ordinal: Out<i32>, handle: Handle) -> Result {
    ordinal.set(context::get_or_top(handle)?.device.ordinal)
}

pub fn cuCtxGetId(handle: Handle, id: Out<u64>) -> Result {
    id.set(context::get_or_top(handle)?.settings.locked().id)
}

pub fn cuCtxGetApiVersion(handle: Handle, version: Out<u32>) -> Result {
    context::get_or_top(handle)?;
    version.set(3020)
}

pub fn cuCtxGetFlags(flags: Out<u32>) -> Result {
    flags.set(context::top()?.settings.locked().flags)
}

pub fn cuCtxSetFlags(flags: u32) -> Result {
    context::top()?.settings.locked().flags = checked(flags)?;
    Ok(())
}

pub fn cuCtxSynchronize() -> Result {
    cuCtxSynchronize_v2(Handle::NULL)
}

pub fn cuCtxSynchronize_v2(handle: Handle) -> Result {
    let context = context::get_or_top(handle)?;
    capture::check_context(context.handle)?;
    capture::check_unsafe_call()?;
    context.synchronise()
}

pub fn cuCtxGetLimit(value: Out<usize>, limit: u32) -> Result {
    let limits = context::current()?.settings.locked().limits;
    value.set(
        *limits
            .get(limit as usize)
            .ok_or(Status::UNSUPPORTED_LIMIT)? as usize,
    )
}

pub fn cuCtxSetLimit(limit: u32, value: usize) -> Result {
    let context = context::current()?;
    let mut settings = context.settings.locked();
    *settings
        .limits
        .get_mut(limit as usize)
        .ok_or(Status::UNSUPPORTED_LIMIT)? = value as u64;
    Ok(())
}

pub fn cuCtxGetCacheConfig(preference: Out<u32>) -> Result {
    preference.set(context::current()?.settings.locked().cache_preference)
}

pub fn cuCtxSetCacheConfig(preference: u32) -> Result {
    require(preference <= 3)?;
    context::current()?.settings.locked().cache_preference = preference;
    Ok(())
}

/// Banks are four bytes wide, whatever is asked for, as on every card since Maxwell.
pub fn cuCtxGetSharedMemConfig(banks: Out<u32>) -> Result {
    context::current()?;
    banks.set(1)
}

pub fn cuCtxSetSharedMemConfig(banks: u32) -> Result {
    context::current()?;
    require(banks <= 2)
}

pub fn cuCtxResetPersistingL2Cache() -> Result {
    context::current().map(drop)
}

pub fn cuCtxGetStreamPriorityRange(least: Out<i32>, greatest: Out<i32>) -> Result {
    context::current()?;
    least.offer(*PRIORITIES.end());
    greatest.offer(*PRIORITIES.start());
    Ok(())
}

fn named(handle: Handle) -> Result<Arc<Context>> {
    context::admit()?;
    require(handle != Handle::NULL)?;
    context::get(handle)
}

/// At most one way to schedule may be chosen.
fn checked(flags: u32) -> Result<u32> {
    require(flags <= 0xff && (flags & 7).count_ones() <= 1)?;
    Ok(flags)
}
