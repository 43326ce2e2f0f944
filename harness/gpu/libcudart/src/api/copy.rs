//! Copying and setting memory.

use shakedown_cuda::report::refuses;
use shakedown_cuda::types::{Copy3D, Side3D, memory_type};
use shakedown_cuda::{Driver, Handle, In, Result, Status, require};

use super::memory::{Pitched, Triple};
use crate::driver::Libcuda;
use crate::{entry_points, registry, session};

/// `cudaMemcpyKind`.
const HOST_TO_HOST: u32 = 0;
pub const TO_DEVICE: u32 = 1;
pub const TO_HOST: u32 = 2;
const DEVICE_TO_DEVICE: u32 = 3;
const INFERRED: u32 = 4;

/// The stream of an asynchronous call.
type Order = Option<Handle>;

/// One side of `cudaMemcpy3DParms`.
#[repr(C)]
struct Side {
    array: Handle,
    position: Triple,
    memory: Pitched,
}

/// `cudaMemcpy3DParms`.
#[repr(C)]
pub struct Request {
    from: Side,
    to: Side,
    extent: Triple,
    kind: u32,
}

/// `cudaMemcpy3DPeerParms`.
#[repr(C)]
struct PeerRequest {
    from: Side,
    from_device: i32,
    to: Side,
    to_device: i32,
    extent: Triple,
}

entry_points!(
    #[per_thread(cudaMemcpy_ptds)]
    fn cudaMemcpy(to: u64, from: u64, size: usize, kind: u32) -> Result {
        copy(to, from, size, kind, None)
    }

    #[per_thread(cudaMemcpyAsync_ptsz)]
    fn cudaMemcpyAsync(to: u64, from: u64, size: usize, kind: u32, stream: Handle) -> Result {
        copy(to, from, size, kind, Some(stream))
    }

    #[per_thread(cudaMemcpyToSymbol_ptds)]
    fn cudaMemcpyToSymbol(
        symbol: usize,
        from: u64,
        size: usize,
        offset: usize,
        kind: u32,
    ) -> Result {
        copy(
            within(symbol, offset, size, kind, TO_DEVICE)?,
            from,
            size,
            kind,
            None,
        )
    }

    #[per_thread(cudaMemcpyToSymbolAsync_ptsz)]
    fn cudaMemcpyToSymbolAsync(
        symbol: usize,
        from: u64,
        size: usize,
        offset: usize,
        kind: u32,
        stream: Handle,
    ) -> Result {
        copy(
            within(symbol, offset, size, kind, TO_DEVICE)?,
            from,
            size,
            kind,
            Some(stream),
        )
    }

    #[per_thread(cudaMemcpyFromSymbol_ptds)]
    fn cudaMemcpyFromSymbol(
        to: u64,
        symbol: usize,
        size: usize,
        offset: usize,
        kind: u32,
    ) -> Result {
        copy(
            to,
            within(symbol, offset, size, kind, TO_HOST)?,
            size,
            kind,
            None,
        )
    }

    #[per_thread(cudaMemcpyFromSymbolAsync_ptsz)]
    fn cudaMemcpyFromSymbolAsync(
        to: u64,
        symbol: usize,
        size: usize,
        offset: usize,
        kind: u32,
        stream: Handle,
    ) -> Result {
        copy(
            to,
            within(symbol, offset, size, kind, TO_HOST)?,
            size,
            kind,
            Some(stream),
        )
    }

    fn cudaMemcpyPeer(to: u64, to_device: i32, from: u64, from_device: i32, size: usize) -> Result {
        let (to_context, from_context) = contexts(to_device, from_device)?;
        Libcuda.cuMemcpyPeer(to, to_context, from, from_context, size)
    }

    fn cudaMemcpyPeerAsync(
        to: u64,
        to_device: i32,
        from: u64,
        from_device: i32,
        size: usize,
        stream: Handle,
    ) -> Result {
        let (to_context, from_context) = contexts(to_device, from_device)?;
        Libcuda.cuMemcpyPeerAsync(to, to_context, from, from_context, size, stream)
    }

    #[per_thread(cudaMemcpy2D_ptds)]
    fn cudaMemcpy2D(
        to: u64,
        to_pitch: usize,
        from: u64,
        from_pitch: usize,
        width: usize,
        height: usize,
        kind: u32,
    ) -> Result {
        copy_box(
            &Request::flat((to, to_pitch), (from, from_pitch), width, height, kind),
            None,
        )
    }

    #[per_thread(cudaMemcpy2DAsync_ptsz)]
    fn cudaMemcpy2DAsync(
        to: u64,
        to_pitch: usize,
        from: u64,
        from_pitch: usize,
        width: usize,
        height: usize,
        kind: u32,
        stream: Handle,
    ) -> Result {
        copy_box(
            &Request::flat((to, to_pitch), (from, from_pitch), width, height, kind),
            Some(stream),
        )
    }

    #[per_thread(cudaMemcpy3D_ptds)]
    fn cudaMemcpy3D(request: In<Request>) -> Result {
        copy_box(request.get()?, None)
    }

    #[per_thread(cudaMemcpy3DAsync_ptsz)]
    fn cudaMemcpy3DAsync(request: In<Request>, stream: Handle) -> Result {
        copy_box(request.get()?, Some(stream))
    }

    #[per_thread(cudaMemcpy3DPeer_ptds)]
    fn cudaMemcpy3DPeer(request: In<PeerRequest>) -> Result {
        let request = request.get()?.for_driver()?;
        Libcuda.cuMemcpy3DPeer((&request).into())
    }

    #[per_thread(cudaMemcpy3DPeerAsync_ptsz)]
    fn cudaMemcpy3DPeerAsync(request: In<PeerRequest>, stream: Handle) -> Result {
        let request = request.get()?.for_driver()?;
        Libcuda.cuMemcpy3DPeerAsync((&request).into(), stream)
    }

    #[per_thread(cudaMemset_ptds)]
    fn cudaMemset(to: u64, value: i32, size: usize) -> Result {
        session::bind()?;
        Libcuda.cuMemsetD8_v2(to, value as u8, size)
    }

    #[per_thread(cudaMemsetAsync_ptsz)]
    fn cudaMemsetAsync(to: u64, value: i32, size: usize, stream: Handle) -> Result {
        session::bind()?;
        Libcuda.cuMemsetD8Async(to, value as u8, size, stream)
    }

    #[per_thread(cudaMemset2D_ptds)]
    fn cudaMemset2D(to: u64, pitch: usize, value: i32, width: usize, height: usize) -> Result {
        session::bind()?;
        Libcuda.cuMemsetD2D8_v2(to, pitch, value as u8, width, height)
    }

    #[per_thread(cudaMemset2DAsync_ptsz)]
    fn cudaMemset2DAsync(
        to: u64,
        pitch: usize,
        value: i32,
        width: usize,
        height: usize,
        stream: Handle,
    ) -> Result {
        session::bind()?;
        Libcuda.cuMemsetD2D8Async(to, pitch, value as u8, width, height, stream)
    }

    #[per_thread(cudaMemset3D_ptds)]
    fn cudaMemset3D(to: Pitched, value: i32, extent: Triple) -> Result {
        slices(to, extent)?
            .try_for_each(|slice| cudaMemset2D(slice, to.pitch, value, extent.x, extent.y))
    }

    #[per_thread(cudaMemset3DAsync_ptsz)]
    fn cudaMemset3DAsync(to: Pitched, value: i32, extent: Triple, stream: Handle) -> Result {
        slices(to, extent)?.try_for_each(|slice| {
            cudaMemset2DAsync(slice, to.pitch, value, extent.x, extent.y, stream)
        })
    }
);

fn copy(to: u64, from: u64, size: usize, kind: u32, order: Order) -> Result {
    session::bind()?;
    match (kind, order) {
        (TO_DEVICE, None) => Libcuda.cuMemcpyHtoD_v2(to, from, size),
        (TO_DEVICE, Some(stream)) => Libcuda.cuMemcpyHtoDAsync_v2(to, from, size, stream),
        (TO_HOST, None) => Libcuda.cuMemcpyDtoH_v2(to, from, size),
        (TO_HOST, Some(stream)) => Libcuda.cuMemcpyDtoHAsync_v2(to, from, size, stream),
        (DEVICE_TO_DEVICE, None) => Libcuda.cuMemcpyDtoD_v2(to, from, size),
        (DEVICE_TO_DEVICE, Some(stream)) => Libcuda.cuMemcpyDtoDAsync_v2(to, from, size, stream),
        (HOST_TO_HOST | INFERRED, None) => Libcuda.cuMemcpy(to, from, size),
        (HOST_TO_HOST | INFERRED, Some(stream)) => Libcuda.cuMemcpyAsync(to, from, size, stream),
        _ => Err(Status::INVALID_MEMCPY_DIRECTION),
    }
}

/// The address of part of a variable, for a copy whose kind must agree with `direction`.
pub fn within(symbol: usize, offset: usize, size: usize, kind: u32, direction: u32) -> Result<u64> {
    let (address, length) = registry::variable(symbol)?;
    require(offset.saturating_add(size) <= length)?;
    if ![direction, DEVICE_TO_DEVICE, INFERRED].contains(&kind) {
        return Err(Status::INVALID_MEMCPY_DIRECTION);
    }
    Ok(address + offset as u64)
}

fn contexts(to_device: i32, from_device: i32) -> Result<(Handle, Handle)> {
    session::bind()?;
    Ok((session::primary(to_device)?, session::primary(from_device)?))
}

fn slices(memory: Pitched, extent: Triple) -> Result<impl Iterator<Item = u64>> {
    require(extent.z <= 1 || extent.y <= memory.height)?;
    let step = memory.pitch.saturating_mul(memory.height) as u64;
    let count = if extent.x == 0 || extent.y == 0 {
        0
    } else {
        extent.z as u64
    };
    Ok((0..count).map(move |z| memory.address.saturating_add(z.saturating_mul(step))))
}

fn copy_box(request: &Request, order: Order) -> Result {
    session::bind()?;
    let request = request.for_driver()?;
    match order {
        None => Libcuda.cuMemcpy3D_v2((&request).into()),
        Some(stream) => Libcuda.cuMemcpy3DAsync_v2((&request).into(), stream),
    }
}

fn driver_request(to: &Side, from: &Side, extent: Triple) -> Result<Copy3D> {
    let side = |side: &Side| {
        if side.array != Handle::NULL {
            return Err(refuses("CUDA arrays"));
        }
        if extent.x > side.memory.pitch && (extent.y > 1 || extent.z > 1) {
            return Err(Status::INVALID_PITCH_VALUE);
        }
        Ok(Side3D {
            x: side.position.x,
            y: side.position.y,
            z: side.position.z,
            memory_type: memory_type::UNIFIED,
            device: side.memory.address,
            pitch: side.memory.pitch,
            height: side.memory.height,
            ..Side3D::default()
        })
    };
    Ok(Copy3D {
        to: side(to)?,
        from: side(from)?,
        width: extent.x,
        height: extent.y,
        depth: extent.z,
    })
}

impl From<&Copy3D> for Request {
    fn from(copy: &Copy3D) -> Self {
        let side = |side: &Side3D| Side {
            array: side.array,
            position: Triple {
                x: side.x,
                y: side.y,
                z: side.z,
            },
            memory: Pitched {
                address: if side.memory_type == memory_type::HOST {
                    side.host
                } else {
                    side.device
                },
                pitch: side.pitch,
                width: copy.width,
                height: side.height,
            },
        };
        Self {
            to: side(&copy.to),
            from: side(&copy.from),
            extent: Triple {
                x: copy.width,
                y: copy.height,
                z: copy.depth,
            },
            kind: INFERRED,
        }
    }
}

impl Request {
    pub fn for_driver(&self) -> Result<Copy3D> {
        if self.kind > INFERRED {
            return Err(Status::INVALID_MEMCPY_DIRECTION);
        }
        driver_request(&self.to, &self.from, self.extent)
    }

    /// Each side is an address and a pitch.
    pub fn flat(
        to: (u64, usize),
        from: (u64, usize),
        width: usize,
        height: usize,
        kind: u32,
    ) -> Self {
        let side = |(address, pitch)| Side {
            array: Handle::NULL,
            position: Triple { x: 0, y: 0, z: 0 },
            memory: Pitched {
                address,
                pitch,
                width,
                height,
            },
        };
        Self {
            to: side(to),
            from: side(from),
            extent: Triple {
                x: width,
                y: height,
                z: 1,
            },
            kind,
        }
    }
}

impl PeerRequest {
    fn for_driver(&self) -> Result<Copy3D> {
        let mut request = driver_request(&self.to, &self.from, self.extent)?;
        (request.to.context, request.from.context) = contexts(self.to_device, self.from_device)?;
        Ok(request)
    }
}
