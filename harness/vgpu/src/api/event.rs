//! Events.

use std::sync::Arc;

use shakedown_cuda::{Handle, Out, Result, Status, entry_points, require};

use crate::context;
use crate::event::{DISABLE_TIMING, EVENTS, Event};
use crate::stream::Stream;

const INTERPROCESS: u32 = 4;

entry_points!(
    fn cuEventCreate(result: Out<Handle>, flags: u32) -> Result {
        let context = context::current()?;
        require(flags < 8 && (flags & INTERPROCESS == 0 || flags & DISABLE_TIMING != 0))?;
        result.set_with(|| Ok(Event::create(context, flags).handle))
    }

    #[also(cuEventDestroy)]
    fn cuEventDestroy_v2(event: Handle) -> Result {
        context::admit()?;
        EVENTS.remove(event)?.context.usable()
    }

    /// The flags matter only to graphs.
    #[also(cuEventRecordWithFlags)]
    #[per_thread(cuEventRecord_ptsz, cuEventRecordWithFlags_ptsz)]
    fn cuEventRecord(event: Handle, stream: Handle) -> Result {
        get(event)?.record(&Stream::get(stream)?)
    }

    fn cuEventQuery(event: Handle) -> Result {
        let event = get(event)?;
        event.context.query(event.ticket().as_slice())
    }

    fn cuEventSynchronize(event: Handle) -> Result {
        let event = get(event)?;
        event.context.wait(event.ticket().as_slice())
    }

    #[also(cuEventElapsedTime)]
    fn cuEventElapsedTime_v2(milliseconds: Out<f32>, start: Handle, end: Handle) -> Result {
        let (start, end) = (get(start)?, get(end)?);
        if start.context.handle != end.context.handle {
            return Err(Status::INVALID_HANDLE);
        }
        let (start, end) = start.time()?.zip(end.time()?).ok_or(Status::NOT_READY)?;
        // One of the two differences saturates at zero.
        milliseconds.set(1e3 * ((end - start).as_secs_f32() - (start - end).as_secs_f32()))
    }
);

fn get(event: Handle) -> Result<Arc<Event>> {
    context::admit()?;
    let event = EVENTS.get(event)?;
    event.context.usable()?;
    Ok(event)
}
