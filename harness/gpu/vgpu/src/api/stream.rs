//! Streams, and the program's own functions on them.

use shakedown_cuda::types::{Address, HostFunction, HostNode, StreamCallback};
use shakedown_cuda::{Handle, Out, Result, Status, require};

use crate::context;
use crate::event::{EVENTS, EXTERNAL};
use crate::graph::{Task, capture};
use crate::stream::{NON_BLOCKING, PRIORITIES, STREAMS, Stream};

pub use cuStreamDestroy_v2 as cuStreamDestroy;

pub fn cuStreamCreate(result: Out<Handle>, flags: u32) -> Result {
    cuStreamCreateWithPriority(result, flags, 0)
}

pub fn cuStreamCreateWithPriority(result: Out<Handle>, flags: u32, priority: i32) -> Result {
    let context = context::current()?;
    require(flags <= NON_BLOCKING)?;
    let priority = priority.clamp(*PRIORITIES.start(), *PRIORITIES.end());
    result.set_with(|| Ok(Stream::create(context, flags, priority).id))
}

pub fn cuStreamDestroy_v2(stream: Handle) -> Result {
    context::admit()?;
    let stream = STREAMS.get(stream)?;
    stream.destroy();
    stream.context.usable()
}

pub fn cuStreamSynchronize(stream: Handle) -> Result {
    Stream::get(stream)?.synchronise()
}

pub fn cuStreamQuery(stream: Handle) -> Result {
    Stream::get(stream)?.query()
}

pub fn cuStreamWaitEvent(stream: Handle, event: Handle, flags: u32) -> Result {
    let (stream, event) = (Stream::get(stream)?, EVENTS.get(event)?);
    require(flags <= EXTERNAL)?;
    if flags == EXTERNAL && capture::add(&stream, |_| Ok(Task::Wait(event.clone())))?
        || capture::wait(&stream, event.handle, event.ticket().is_some())?
    {
        return Ok(());
    }
    Task::Wait(event).submit(&stream)
}

pub fn cuLaunchHostFunc(stream: Handle, function: HostFunction, data: Address) -> Result {
    let (stream, host) = (Stream::get(stream)?, HostNode { function, data });
    if capture::add(&stream, |_| Ok(Task::Host(host)))? {
        return Ok(());
    }
    stream.call_host(host)
}

pub fn cuStreamAddCallback(
    stream: Handle,
    function: StreamCallback,
    data: Address,
    flags: u32,
) -> Result {
    let function = function
        .filter(|_| flags == 0)
        .ok_or(Status::INVALID_VALUE)?;
    // SAFETY: the program asked for this call.
    Stream::get(stream)?.call_back(move |status| unsafe { function(stream, status, data) })
}

pub fn cuStreamGetFlags(stream: Handle, flags: Out<u32>) -> Result {
    flags.set(Stream::get(stream)?.flags)
}

pub fn cuStreamGetPriority(stream: Handle, priority: Out<i32>) -> Result {
    priority.set(Stream::get(stream)?.priority)
}

pub fn cuStreamGetId(stream: Handle, id: Out<u64>) -> Result {
    id.set(Stream::get(stream)?.id.0 as u64)
}

pub fn cuStreamGetDevice(stream: Handle, ordinal: Out<i32>) -> Result {
    ordinal.set(Stream::get(stream)?.context.device.ordinal)
}

pub fn cuStreamGetCtx(stream: Handle, context: Out<Handle>) -> Result {
    context.set(Stream::find(stream)?.context.handle)
}

pub fn cuStreamGetCtx_v2(stream: Handle, context: Out<Handle>, green: Out<Handle>) -> Result {
    context.offer(Stream::find(stream)?.context.handle);
    green.offer(Handle::NULL);
    Ok(())
}
