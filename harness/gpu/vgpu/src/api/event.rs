//! Events.

use std::sync::Arc;

use shakedown_cuda::{Handle, Out, Result, Status, require};

use crate::context;
use crate::event::{DISABLE_TIMING, EVENTS, EXTERNAL, Event};
use crate::graph::{Task, capture};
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

pub fn cuEventRecordWithFlags(event: Handle, stream: Handle, flags: u32) -> Result {
    let node = |_: &mut _| get(event).map(Task::Record);
    if flags == EXTERNAL && capture::add(&Stream::get(stream)?, node)? {
        return Ok(());
    }
    cuEventRecord(event, stream)
}

pub fn cuEventQuery(event: Handle) -> Result {
    let event = awaited(event)?;
    event.context.query(event.ticket().as_slice())
}

pub fn cuEventSynchronize(event: Handle) -> Result {
    let event = awaited(event)?;
    event.context.wait(event.ticket().as_slice())
}

pub fn cuEventElapsedTime_v2(milliseconds: Out<f32>, start: Handle, end: Handle) -> Result {
    let (start, end) = (get(start)?, get(end)?);
    capture::check_event(start.handle).and(capture::check_event(end.handle))?;
    if start.context.handle != end.context.handle {
        return Err(Status::INVALID_HANDLE);
    }
    let (start, end) = start.time()?.zip(end.time()?).ok_or(Status::NOT_READY)?;
    // One of the two differences saturates at zero.
    milliseconds.set(1e3 * ((end - start).as_secs_f32() - (start - end).as_secs_f32()))
}

fn awaited(event: Handle) -> Result<Arc<Event>> {
    let event = get(event)?;
    capture::check_event(event.handle)?;
    capture::check_unsafe_call()?;
    Ok(event)
}

fn get(event: Handle) -> Result<Arc<Event>> {
    context::admit()?;
    let event = EVENTS.get(event)?;
    event.context.usable()?;
    Ok(event)
}
