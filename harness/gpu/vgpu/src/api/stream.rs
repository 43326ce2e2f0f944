//! Streams, and the program's own functions on them.

use shakedown_cuda::types::{Address, HostFunction, Opaque, StreamCallback};
use shakedown_cuda::{Handle, Out, Result, Status, require};

use crate::context;
use crate::event::EVENTS;
use crate::stream::{NON_BLOCKING, Nature, PRIORITIES, STREAMS, Stream};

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
    require(flags <= 1)?;
    stream
        .enqueue(Nature::Marker, event.ticket(), || {})
        .map(drop)
}

/// The function is not called once the context has failed.
pub fn cuLaunchHostFunc(stream: Handle, function: HostFunction, data: Address) -> Result {
    let function = function.ok_or(Status::INVALID_VALUE)?;
    call_back(stream, move |status| {
        if status == Status::SUCCESS {
            // SAFETY: the program asked for this call.
            unsafe { function(data) }
        }
    })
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
    call_back(stream, move |status| unsafe {
        function(stream, status, data)
    })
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

/// No capture can begin, so none is ever under way.
pub fn cuStreamIsCapturing(stream: Handle, capturing: Out<u32>) -> Result {
    Stream::get(stream)?;
    capturing.set(0)
}

pub fn cuStreamGetCaptureInfo(stream: Handle, capturing: Out<u32>, _id: Out<u64>) -> Result {
    cuStreamIsCapturing(stream, capturing)
}

pub fn cuStreamGetCaptureInfo_v2(
    stream: Handle,
    capturing: Out<u32>,
    _id: Out<u64>,
    _graph: Out<Handle>,
    _nodes: Out<*const Handle>,
    _count: Out<usize>,
) -> Result {
    cuStreamIsCapturing(stream, capturing)
}

pub fn cuStreamGetCaptureInfo_v3(
    stream: Handle,
    capturing: Out<u32>,
    _id: Out<u64>,
    _graph: Out<Handle>,
    _nodes: Out<*const Handle>,
    _edges: Out<*const Opaque<8>>,
    _count: Out<usize>,
) -> Result {
    cuStreamIsCapturing(stream, capturing)
}

pub fn cuThreadExchangeStreamCaptureMode(mode: Out<u32>) -> Result {
    thread_local!(static MODE: std::cell::Cell<u32> = const { std::cell::Cell::new(0) });
    require(mode.get()? <= 2)?;
    mode.set(MODE.replace(mode.get()?))
}

fn call_back(stream: Handle, call: impl FnOnce(Status) + Send + 'static) -> Result {
    let stream = Stream::get(stream)?;
    let context = stream.context.clone();
    // Waiting for nothing lets out what kernels have printed.
    stream
        .enqueue(Nature::Callback, None, move || {
            call(Status::of(context.wait(&[])))
        })
        .map(drop)
}
