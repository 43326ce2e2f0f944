//! Events.

use std::sync::Arc;

use shakedown_cuda::{Handle, Out, Result, Status, require};

use crate::context;
use crate::event::{DISABLE_TIMING, EVENTS, Event};
use crate::stream::Stream;

const INTERPROCESS: u32 = 4;

pub use cuEventDestroy_v2 as cuEventDestroy;
pub use cuEventElapsedTime_v2 as cuEventElapsedTime;

pub fn cuEventCreate(result: Out<Handle>, flags: u32) -> Result {
    let context = context::current()?;
    require(flags < 8 && (flags & INTERPROCESS == 0 || flags & DISABLE_TIMING != 0))?;
    result.set_with(|| Ok(Event::create(context, flags).handle))
}

pub fn cuEventDestroy_v2(event: Handle) -> Result {
    context::admit()?;
    EVENTS.remove(event)?.context.usable()
}

pub fn cuEventRecord(event: Handle, stream: Handle) -> Result {
    get(event)?.record(&Stream::get(stream)?)
}

/// The flags matter only to graphs.
pub fn cuEventRecordWithFlags(event: Handle, stream: Handle, _flags: u32) -> Result {
    cuEventRecord(event, stream)
}

pub fn cuEventQuery(event: Handle) -> Result {
    let event = get(event)?;
    event.context.query(event.ticket().as_slice())
}

pub fn cuEventSynchronize(event: Handle) -> Result {
    let event = get(event)?;
    event.context.wait(event.ticket().as_slice())
}

pub fn cuEventElapsedTime_v2(milliseconds: Out<f32>, start: Handle, end: Handle) -> Result {
    let (start, end) = (get(start)?, get(end)?);
    if start.context.handle != end.context.handle {
        return Err(Status::INVALID_HANDLE);
    }
    let (start, end) = start.time()?.zip(end.time()?).ok_or(Status::NOT_READY)?;
    // One of the two differences saturates at zero.
    milliseconds.set(1e3 * ((end - start).as_secs_f32() - (start - end).as_secs_f32()))
}

fn get(event: Handle) -> Result<Arc<Event>> {
    context::admit()?;
    let event = EVENTS.get(event)?;
    event.context.usable()?;
    Ok(event)
}
