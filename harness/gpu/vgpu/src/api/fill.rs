//! Setting memory to a value.

use shakedown_cuda::types::FillNode;
use shakedown_cuda::{Handle, Result};

use crate::graph::{Task, capture};
use crate::memory::Fill;
use crate::stream::Stream;

pub use self::{set as cuMemsetD8_v2, set as cuMemsetD16_v2, set as cuMemsetD32_v2};
pub use self::{
    set_queued as cuMemsetD8Async, set_queued as cuMemsetD16Async, set_queued as cuMemsetD32Async,
};
pub use self::{
    set_rows as cuMemsetD2D8_v2, set_rows as cuMemsetD2D16_v2, set_rows as cuMemsetD2D32_v2,
};
pub use self::{
    set_rows_queued as cuMemsetD2D8Async, set_rows_queued as cuMemsetD2D16Async,
    set_rows_queued as cuMemsetD2D32Async,
};

pub trait Element: Copy + Into<u32> + Send + 'static {}

impl<T: Copy + Into<u32> + Send + 'static> Element for T {}

pub fn set(to: u64, value: impl Element, count: usize) -> Result {
    fill(to, 0, value, count, 1, None)
}

pub fn set_queued(to: u64, value: impl Element, count: usize, stream: Handle) -> Result {
    fill(to, 0, value, count, 1, Some(stream))
}

pub fn set_rows(to: u64, pitch: usize, value: impl Element, count: usize, rows: usize) -> Result {
    fill(to, pitch, value, count, rows, None)
}

pub fn set_rows_queued(
    to: u64,
    pitch: usize,
    value: impl Element,
    count: usize,
    rows: usize,
    stream: Handle,
) -> Result {
    fill(to, pitch, value, count, rows, Some(stream))
}

/// Without a stream, it waits only if the host could look at the memory.
fn fill(
    to: u64,
    pitch: usize,
    value: impl Element,
    count: usize,
    rows: usize,
    order: Option<Handle>,
) -> Result {
    let stream = Stream::get(order.unwrap_or_default())?;
    let node = FillNode {
        to,
        pitch,
        value: value.into(),
        element_bytes: size_of_val(&value) as u32,
        width: count,
        height: rows,
    };
    let task = |_: &mut _| Ok(Task::Fill(node));
    if count == 0 || rows == 0 || order.is_some() && capture::add(&stream, task)? {
        return Ok(());
    }
    let fill = Fill::new(to, pitch, value, count, rows)?;
    let returns_at_once = order.is_some() || fill.stays_on_devices();
    let ticket = stream.submit(move || fill.run())?;
    if returns_at_once {
        Ok(())
    } else {
        stream.context.wait(&[ticket])
    }
}
