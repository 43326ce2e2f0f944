//! Allocating, and asking about pointers.

use shakedown_cuda::types::{Location, memory_type};
use shakedown_cuda::{Driver, Handle, Out, Result};

use crate::driver::Libcuda;
use crate::{entry_points, registry, session};

/// `cudaExtent` and `cudaPos`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Triple {
    pub x: usize,
    pub y: usize,
    pub z: usize,
}

/// `cudaPitchedPtr`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Pitched {
    pub address: u64,
    pub pitch: usize,
    pub width: usize,
    pub height: usize,
}

/// `cudaPointerAttributes`, without the reserved fields that version 13 adds.
#[repr(C)]
#[derive(Default)]
struct PointerAttributes {
    kind: u32,
    device: i32,
    device_pointer: u64,
    host_pointer: u64,
}

entry_points!(
    fn cudaMalloc(address: Out<u64>, size: usize) -> Result {
        session::bind()?;
        if size == 0 {
            address.set(0)
        } else {
            Libcuda.cuMemAlloc_v2(address, size)
        }
    }

    fn cudaMallocManaged(address: Out<u64>, size: usize, flags: u32) -> Result {
        session::bind()?;
        if size == 0 {
            address.set(0)
        } else {
            Libcuda.cuMemAllocManaged(address, size, flags)
        }
    }

    fn cudaMallocPitch(
        address: Out<u64>,
        pitch: Out<usize>,
        width: usize,
        height: usize,
    ) -> Result {
        session::bind()?;
        if width == 0 || height == 0 {
            return address.set(0).and(pitch.set(0));
        }
        Libcuda.cuMemAllocPitch_v2(address, pitch, width, height, 16)
    }

    fn cudaMalloc3D(result: Out<Pitched>, extent: Triple) -> Result {
        result.set_with(|| {
            let (mut address, mut pitch) = (0, 0);
            let rows = extent.y.saturating_mul(extent.z);
            cudaMallocPitch((&mut address).into(), (&mut pitch).into(), extent.x, rows)?;
            Ok(Pitched {
                address,
                pitch,
                width: extent.x,
                height: extent.y,
            })
        })
    }

    fn cudaPointerGetAttributes(result: Out<PointerAttributes>, address: u64) -> Result {
        result.set(pointer_attributes(address)?)
    }

    fn cudaGetSymbolAddress(address: Out<u64>, symbol: usize) -> Result {
        address.set(registry::variable(symbol)?.0)
    }

    fn cudaGetSymbolSize(size: Out<usize>, symbol: usize) -> Result {
        size.set(registry::variable(symbol)?.1)
    }
);

fn pointer_attributes(address: u64) -> Result<PointerAttributes> {
    const MANAGED: u32 = 3;
    session::bind()?;
    let (mut found, mut managed) = (PointerAttributes::default(), 0_u32);
    let mut keys = [2, 9, 3, 4, 8];
    let mut places = [
        &raw mut found.kind as u64,
        &raw mut found.device as u64,
        &raw mut found.device_pointer as u64,
        &raw mut found.host_pointer as u64,
        &raw mut managed as u64,
    ];
    Libcuda.cuPointerGetAttributes(
        keys.len() as u32,
        (&mut keys).into(),
        (&mut places).into(),
        address,
    )?;
    if managed != 0 {
        found.kind = MANAGED;
    } else if !matches!(found.kind, memory_type::HOST | memory_type::DEVICE) {
        found = PointerAttributes {
            kind: 0,
            device: -2,
            device_pointer: 0,
            host_pointer: address,
        };
    }
    Ok(found)
}

pub fn prefetch(address: u64, size: usize, to: Location, flags: u32, stream: Handle) -> Result {
    session::bind()?;
    Libcuda.cuMemPrefetchAsync_v2(address, size, to, flags, stream)
}

pub fn advise(address: u64, size: usize, hint: u32, place: Location) -> Result {
    session::bind()?;
    Libcuda.cuMemAdvise_v2(address, size, hint, place)
}
