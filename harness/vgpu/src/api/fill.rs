//! Setting memory to a value.

use shakedown_cuda::{Handle, Result, entry_points};

use crate::memory::Fill;
use crate::stream::Stream;

/// The four forms of the call for one size of element, each with its per-thread twin.
macro_rules! fills {
    ($element:ty: $plain:ident $plain_own:ident, $queued:ident $queued_own:ident,
     $rows:ident $rows_own:ident, $queued_rows:ident $queued_rows_own:ident) => {
        entry_points!(
            #[per_thread($plain_own)]
            fn $plain(to: u64, value: $element, count: usize) -> Result {
                fill(to, 0, value, count, 1, None)
            }

            #[per_thread($queued_own)]
            fn $queued(to: u64, value: $element, count: usize, stream: Handle) -> Result {
                fill(to, 0, value, count, 1, Some(stream))
            }

            #[per_thread($rows_own)]
            fn $rows(to: u64, pitch: usize, value: $element, count: usize, rows: usize) -> Result {
                fill(to, pitch, value, count, rows, None)
            }

            #[per_thread($queued_rows_own)]
            fn $queued_rows(
                to: u64,
                pitch: usize,
                value: $element,
                count: usize,
                rows: usize,
                stream: Handle,
            ) -> Result {
                fill(to, pitch, value, count, rows, Some(stream))
            }
        );
    };
}

fills! {
    u8: cuMemsetD8_v2 cuMemsetD8_v2_ptds, cuMemsetD8Async cuMemsetD8Async_ptsz,
    cuMemsetD2D8_v2 cuMemsetD2D8_v2_ptds, cuMemsetD2D8Async cuMemsetD2D8Async_ptsz
}
fills! {
    u16: cuMemsetD16_v2 cuMemsetD16_v2_ptds, cuMemsetD16Async cuMemsetD16Async_ptsz,
    cuMemsetD2D16_v2 cuMemsetD2D16_v2_ptds, cuMemsetD2D16Async cuMemsetD2D16Async_ptsz
}
fills! {
    u32: cuMemsetD32_v2 cuMemsetD32_v2_ptds, cuMemsetD32Async cuMemsetD32Async_ptsz,
    cuMemsetD2D32_v2 cuMemsetD2D32_v2_ptds, cuMemsetD2D32Async cuMemsetD2D32Async_ptsz
}

/// Without a stream, it waits only if the host could look at the memory.
fn fill<T: Copy + Send + 'static>(
    to: u64,
    pitch: usize,
    value: T,
    count: usize,
    rows: usize,
    order: Option<Handle>,
) -> Result {
    let stream = Stream::get(order.unwrap_or_default())?;
    if count == 0 || rows == 0 {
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
