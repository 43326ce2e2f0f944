//! The types that the table names, and the constants that several libraries use.
//!
//! The structs mirror those of `cuda.h`, to which the virtual GPU's tests hold them.

mod graph;

pub use std::ffi::c_char;

pub use self::graph::*;
pub use crate::{Handle, In, Out, Status, Text};

/// A `CUdeviceptr` or a `void *`. Whether it is valid is between the program and the driver.
pub type Address = u64;

/// A `CUdevice`, which is the device's ordinal.
pub type Device = i32;

/// A struct of this many bytes, which is only passed on.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Opaque<const BYTES: usize>([u8; BYTES]);

/// `CUmemorytype`.
pub mod memory_type {
    pub const HOST: u32 = 1;
    pub const DEVICE: u32 = 2;
    pub const ARRAY: u32 = 3;
    pub const UNIFIED: u32 = 4;
}

/// The source or the destination half of a [`Copy2D`].
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct Side2D {
    pub x: usize,
    pub y: usize,
    pub memory_type: u32,
    pub host: u64,
    pub device: u64,
    pub array: Handle,
    pub pitch: usize,
}

/// `CUDA_MEMCPY2D`.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct Copy2D {
    pub from: Side2D,
    pub to: Side2D,
    pub width: usize,
    pub height: usize,
}

/// The source or the destination half of a [`Copy3D`].
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct Side3D {
    pub x: usize,
    pub y: usize,
    pub z: usize,
    pub level: usize,
    pub memory_type: u32,
    pub host: u64,
    pub device: u64,
    pub array: Handle,
    pub context: Handle,
    pub pitch: usize,
    pub height: usize,
}

/// `CUDA_MEMCPY3D` and `CUDA_MEMCPY3D_PEER`.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct Copy3D {
    pub from: Side3D,
    pub to: Side3D,
    pub width: usize,
    pub height: usize,
    pub depth: usize,
}

impl From<&Copy2D> for Copy3D {
    fn from(copy: &Copy2D) -> Self {
        let side = |side: &Side2D| Side3D {
            x: side.x,
            y: side.y,
            memory_type: side.memory_type,
            host: side.host,
            device: side.device,
            array: side.array,
            pitch: side.pitch,
            ..Side3D::default()
        };
        Self {
            from: side(&copy.from),
            to: side(&copy.to),
            width: copy.width,
            height: copy.height,
            depth: 1,
        }
    }
}

/// `CUlaunchConfig`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct LaunchConfig<'a> {
    pub grid: [u32; 3],
    pub block: [u32; 3],
    pub dynamic_shared: u32,
    pub stream: Handle,
    pub attributes: In<'a, LaunchAttribute>,
    pub attribute_count: u32,
}

impl LaunchConfig<'_> {
    /// One with no attributes.
    pub fn new(grid: [u32; 3], block: [u32; 3], dynamic_shared: u32, stream: Handle) -> Self {
        Self {
            grid,
            block,
            dynamic_shared,
            stream,
            attributes: In::NULL,
            attribute_count: 0,
        }
    }
}

/// `CUlaunchAttribute`.
#[repr(C)]
pub struct LaunchAttribute {
    pub id: u32,
    pub padding: u32,
    pub value: [u32; 16],
}

/// `CUmemLocation`.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Location {
    pub kind: u32,
    pub id: i32,
}

impl Location {
    pub const DEVICE: u32 = 1;
    pub const HOST: u32 = 2;
    pub const HOST_NUMA_CURRENT: u32 = 4;

    /// From the older way to name a place: a device's ordinal, or -1 for the host.
    pub fn of_ordinal(id: i32) -> Self {
        let kind = if id == -1 { Self::HOST } else { Self::DEVICE };
        Self { kind, id }
    }
}

/// `CUmemAccessDesc`.
#[repr(C)]
pub struct Access {
    pub location: Location,
    pub flags: u32,
}

/// `CUmemPoolProps`, as far as its reserved bytes.
#[repr(C)]
pub struct PoolProperties {
    pub allocation_type: u32,
    pub handle_types: u32,
    pub location: Location,
    pub security: usize,
    pub max_size: usize,
}

/// `CUmemAllocationProp`, as far as its location.
#[repr(C)]
pub struct AllocationProperties {
    pub allocation_type: u32,
    pub handle_types: u32,
    pub location: Location,
}

/// The start of `CUDA_ARRAY_DESCRIPTOR` and of `CUDA_ARRAY3D_DESCRIPTOR`.
#[repr(C)]
pub struct ArrayShape<const DIMENSIONS: usize> {
    pub extent: [usize; DIMENSIONS],
    pub format: u32,
    pub channels: u32,
}

/// The plain values of `CUarray_format`.
pub mod array_format {
    pub const U8: u32 = 0x01;
    pub const U16: u32 = 0x02;
    pub const U32: u32 = 0x03;
    pub const S8: u32 = 0x08;
    pub const S16: u32 = 0x09;
    pub const S32: u32 = 0x0a;
    pub const F16: u32 = 0x10;
    pub const F32: u32 = 0x20;
}

/// `CUDA_RESOURCE_DESC`, with the fields that it has for linear and pitched memory.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct Resource {
    pub kind: u32,
    pub address: Address,
    pub format: u32,
    pub channels: u32,
    /// In bytes for linear memory, and in texels for pitched memory.
    pub width: usize,
    pub height: usize,
    pub pitch: usize,
    pub reserved: [u64; 12],
}

impl Resource {
    pub const LINEAR: u32 = 2;
    pub const PITCHED: u32 = 3;
}

/// `CUDA_TEXTURE_DESC`.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct Sampling {
    pub address_modes: [u32; 3],
    pub filter: u32,
    pub flags: u32,
    /// The fields from `maxAnisotropy` to `maxMipmapLevelClamp`.
    pub mipmapping: [u32; 5],
    pub border: [f32; 4],
    pub reserved: [u32; 12],
}

impl Sampling {
    pub const READ_AS_INTEGER: u32 = 0x01;
    pub const NORMALISED_COORDINATES: u32 = 0x02;
    pub const SRGB: u32 = 0x10;
    pub const EXACT_TRILINEAR: u32 = 0x20;
    pub const SEAMLESS_CUBEMAP: u32 = 0x40;
}

/// `CUctxCreateParams`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ContextParameters {
    pub affinities: Address,
    pub affinity_count: i32,
    pub graphics: Address,
}

/// `CUoccupancyB2DSize`: the dynamic shared memory that a block of this size needs.
pub type SharedForBlock = Option<extern "C" fn(i32) -> usize>;

/// `CUhostFn`.
pub type HostFunction = Option<unsafe extern "C" fn(Address)>;

/// `CUstreamCallback`.
pub type StreamCallback = Option<unsafe extern "C" fn(Handle, Status, Address)>;
