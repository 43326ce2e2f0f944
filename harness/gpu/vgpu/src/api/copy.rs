//! Copies, which wait or not as NVIDIA's "API synchronization behavior" says.

use shakedown_cuda::types::{Copy2D, Copy3D, Side3D, memory_type};
use shakedown_cuda::{Handle, In, Result, Status, require};

use crate::graph::{Task, capture};
use crate::memory::{Extent, Pitched, Transfer};
use crate::stream::Stream;
use crate::{context, report};

/// The stream of an asynchronous call.
type Order = Option<Handle>;

pub use cuMemcpy2D_v2 as cuMemcpy2DUnaligned_v2;
pub use cuMemcpy3DAsync_v2 as cuMemcpy3DPeerAsync;

pub fn cuMemcpy(to: u64, from: u64, size: usize) -> Result {
    linear(anywhere(to), anywhere(from), size, None)
}

pub fn cuMemcpyAsync(to: u64, from: u64, size: usize, stream: Handle) -> Result {
    linear(anywhere(to), anywhere(from), size, Some(stream))
}

pub fn cuMemcpyHtoD_v2(to: u64, from: u64, size: usize) -> Result {
    linear(device(to), anywhere(from), size, None)
}

pub fn cuMemcpyHtoDAsync_v2(to: u64, from: u64, size: usize, stream: Handle) -> Result {
    linear(device(to), anywhere(from), size, Some(stream))
}

pub fn cuMemcpyDtoH_v2(to: u64, from: u64, size: usize) -> Result {
    linear(anywhere(to), device(from), size, None)
}

pub fn cuMemcpyDtoHAsync_v2(to: u64, from: u64, size: usize, stream: Handle) -> Result {
    linear(anywhere(to), device(from), size, Some(stream))
}

pub fn cuMemcpyDtoD_v2(to: u64, from: u64, size: usize) -> Result {
    linear(device(to), device(from), size, None)
}

pub fn cuMemcpyDtoDAsync_v2(to: u64, from: u64, size: usize, stream: Handle) -> Result {
    linear(device(to), device(from), size, Some(stream))
}

/// It is ordered with the work of both contexts.
pub fn cuMemcpyPeer(
    to: u64,
    to_context: Handle,
    from: u64,
    from_context: Handle,
    size: usize,
) -> Result {
    context::get(to_context)?.synchronise()?;
    context::get(from_context)?.synchronise()?;
    cuMemcpyDtoD_v2(to, from, size)?;
    Stream::get(Handle::NULL)?.synchronise()
}

pub fn cuMemcpyPeerAsync(
    to: u64,
    to_context: Handle,
    from: u64,
    from_context: Handle,
    size: usize,
    stream: Handle,
) -> Result {
    context::get(to_context)?;
    context::get(from_context)?;
    cuMemcpyDtoDAsync_v2(to, from, size, stream)
}

pub fn cuMemcpy2D_v2(request: In<Copy2D>) -> Result {
    copy_box(&request.get()?.into(), None)
}

pub fn cuMemcpy2DAsync_v2(request: In<Copy2D>, stream: Handle) -> Result {
    copy_box(&request.get()?.into(), Some(stream))
}

pub fn cuMemcpy3D_v2(request: In<Copy3D>) -> Result {
    copy_box(request.get()?, None)
}

pub fn cuMemcpy3DPeer(request: In<Copy3D>) -> Result {
    let request = request.get()?;
    context::get_or_top(request.to.context)?.synchronise()?;
    context::get_or_top(request.from.context)?.synchronise()?;
    copy_box(request, None)?;
    Stream::get(Handle::NULL)?.synchronise()
}

pub fn cuMemcpy3DAsync_v2(request: In<Copy3D>, stream: Handle) -> Result {
    copy_box(request.get()?, Some(stream))
}

fn linear(to: Pitched, from: Pitched, size: usize, order: Order) -> Result {
    copy(to, from, Extent::linear(size), order)
}

fn device(address: u64) -> Pitched {
    Pitched {
        must_be_allocated: true,
        ..anywhere(address)
    }
}

fn anywhere(address: u64) -> Pitched {
    Pitched {
        address,
        ..Pitched::default()
    }
}

fn copy_box(request: &Copy3D, order: Order) -> Result {
    let (to, from, extent) = ends(request)?;
    copy(to, from, extent, order)
}

pub(super) fn copy_task(request: &Copy3D) -> Result<Task> {
    ends(request).map(|(to, from, extent)| Task::Copy { to, from, extent })
}

/// A request for the same copy, with its corners at the origin.
pub(super) fn describe_copy(to: Pitched, from: Pitched, extent: Extent) -> Copy3D {
    let side = |side: Pitched| Side3D {
        memory_type: memory_type::UNIFIED,
        device: side.address,
        pitch: side.row_pitch,
        height: side.slice_pitch.checked_div(side.row_pitch).unwrap_or(0),
        ..Side3D::default()
    };
    Copy3D {
        to: side(to),
        from: side(from),
        width: extent.width,
        height: extent.height,
        depth: extent.depth,
    }
}

fn ends(request: &Copy3D) -> Result<(Pitched, Pitched, Extent)> {
    let extent = Extent {
        width: request.width,
        height: request.height,
        depth: request.depth,
    };
    Ok((
        corner(&request.to, extent)?,
        corner(&request.from, extent)?,
        extent,
    ))
}

fn corner(side: &Side3D, extent: Extent) -> Result<Pitched> {
    let base = match side.memory_type {
        memory_type::HOST => anywhere(side.host),
        memory_type::DEVICE => device(side.device),
        memory_type::UNIFIED => anywhere(side.device),
        memory_type::ARRAY => return Err(report::refuses("CUDA arrays")),
        _ => return Err(Status::INVALID_VALUE),
    };
    require(extent.height <= 1 || side.x.saturating_add(extent.width) <= side.pitch)?;
    require(extent.depth <= 1 || side.y.saturating_add(extent.height) <= side.height)?;
    // An overflow saturates, and is then refused as out of bounds.
    let slice_pitch = side.pitch.saturating_mul(side.height);
    let offsets = [
        side.x,
        side.y.saturating_mul(side.pitch),
        side.z.saturating_mul(slice_pitch),
    ];
    let address = offsets.iter().fold(base.address, |sum, &offset| {
        sum.saturating_add(offset as u64)
    });
    Ok(Pitched {
        address,
        row_pitch: side.pitch,
        slice_pitch,
        ..base
    })
}

fn copy(to: Pitched, from: Pitched, extent: Extent, order: Order) -> Result {
    let stream = Stream::get(order.unwrap_or_default())?;
    let task = |_: &mut _| Ok(Task::Copy { to, from, extent });
    if extent.is_empty() || order.is_some() && capture::add(&stream, task)? {
        return Ok(());
    }
    let mut transfer = Transfer::new(to, from, extent)?;
    let returns_at_once = transfer.stays_on_devices() || order.is_some() && transfer.detach();
    let ticket = stream.submit(move || transfer.run())?;
    if returns_at_once {
        Ok(())
    } else {
        stream.context.wait(&[ticket])
    }
}
