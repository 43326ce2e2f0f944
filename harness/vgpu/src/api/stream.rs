//! Streams, and the program's own functions on them.

use std::ffi::c_void;

use shakedown_cuda::structs::{HostFunction, StreamCallback};
use shakedown_cuda::{Handle, Out, Result, Status, entry_points, require};

use crate::context;
use crate::event::EVENTS;
use crate::stream::{NON_BLOCKING, Nature, PRIORITIES, STREAMS, Stream};

entry_points!(
    fn cuStreamCreate(result: Out<Handle>, flags: u32) -> Result {
        cuStreamCreateWithPriority(result, flags, 0)
    }

    fn cuStreamCreateWithPriority(result: Out<Handle>, flags: u32, priority: i32) -> Result {
        let context = context::current()?;
        require(flags <= NON_BLOCKING)?;
        let priority = priority.clamp(*PRIORITIES.start(), *PRIORITIES.end());
        result.set_with(|| Ok(Stream::create(context, flags, priority).id))
    }

    #[also(cuStreamDestroy)]
    fn cuStreamDestroy_v2(stream: Handle) -> Result {
        context::admit()?;
        let stream = STREAMS.get(stream)?;
        stream.destroy();
        stream.context.usable()
    }

    #[per_thread(cuStreamSynchronize_ptsz)]
    fn cuStreamSynchronize(stream: Handle) -> Result {
        Stream::get(stream)?.synchronise()
    }

    #[per_thread(cuStreamQuery_ptsz)]
    fn cuStreamQuery(stream: Handle) -> Result {
        Stream::get(stream)?.query()
    }

    #[per_thread(cuStreamWaitEvent_ptsz)]
    fn cuStreamWaitEvent(stream: Handle, event: Handle, flags: u32) -> Result {
        let (stream, event) = (Stream::get(stream)?, EVENTS.get(event)?);
        require(flags <= 1)?;
        stream
            .enqueue(Nature::Marker, event.ticket(), || {})
            .map(drop)
    }

    /// The function is not called once the context has failed.
    #[per_thread(cuLaunchHostFunc_ptsz)]
    fn cuLaunchHostFunc(stream: Handle, function: HostFunction, data: usize) -> Result {
        let function = function.ok_or(Status::INVALID_VALUE)?;
        call_back(stream, move |status| {
            if status == Status::SUCCESS {
                // SAFETY: the program asked for this call.
                unsafe { function(data as *mut c_void) }
            }
        })
    }

    #[per_thread(cuStreamAddCallback_ptsz)]
    fn cuStreamAddCallback(
        stream: Handle,
        function: StreamCallback,
        data: usize,
        flags: u32,
    ) -> Result {
        let function = function
            .filter(|_| flags == 0)
            .ok_or(Status::INVALID_VALUE)?;
        // SAFETY: the program asked for this call.
        call_back(stream, move |status| unsafe {
            function(stream, status, data as *mut c_void)
        })
    }

    #[per_thread(cuStreamGetFlags_ptsz)]
    fn cuStreamGetFlags(stream: Handle, flags: Out<u32>) -> Result {
        flags.set(Stream::get(stream)?.flags)
    }

    #[per_thread(cuStreamGetPriority_ptsz)]
    fn cuStreamGetPriority(stream: Handle, priority: Out<i32>) -> Result {
        priority.set(Stream::get(stream)?.priority)
    }

    #[per_thread(cuStreamGetId_ptsz)]
    fn cuStreamGetId(stream: Handle, id: Out<Handle>) -> Result {
        id.set(Stream::get(stream)?.id)
    }

    #[per_thread(cuStreamGetDevice_ptsz)]
    fn cuStreamGetDevice(stream: Handle, ordinal: Out<i32>) -> Result {
        ordinal.set(Stream::get(stream)?.context.device.ordinal)
    }

    #[per_thread(cuStreamGetCtx_ptsz)]
    fn cuStreamGetCtx(stream: Handle, context: Out<Handle>) -> Result {
        context.set(Stream::find(stream)?.context.handle)
    }

    #[per_thread(cuStreamGetCtx_v2_ptsz)]
    fn cuStreamGetCtx_v2(stream: Handle, context: Out<Handle>, green: Out<Handle>) -> Result {
        context.offer(Stream::find(stream)?.context.handle);
        green.offer(Handle::NULL);
        Ok(())
    }

    /// No capture can begin, so none is ever under way.
    #[also(
        cuStreamGetCaptureInfo,
        cuStreamGetCaptureInfo_v2,
        cuStreamGetCaptureInfo_v3
    )]
    #[per_thread(
        cuStreamIsCapturing_ptsz,
        cuStreamGetCaptureInfo_ptsz,
        cuStreamGetCaptureInfo_v2_ptsz,
        cuStreamGetCaptureInfo_v3_ptsz
    )]
    fn cuStreamIsCapturing(stream: Handle, capturing: Out<u32>) -> Result {
        Stream::get(stream)?;
        capturing.set(0)
    }

    fn cuThreadExchangeStreamCaptureMode(mode: Option<&mut u32>) -> Result {
        thread_local!(static MODE: std::cell::Cell<u32> = const { std::cell::Cell::new(0) });
        let mode = mode
            .filter(|mode| **mode <= 2)
            .ok_or(Status::INVALID_VALUE)?;
        *mode = MODE.replace(*mode);
        Ok(())
    }
);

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
