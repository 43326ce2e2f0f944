//! Texture objects, whose descriptions the runtime lays out differently from the driver.

use shakedown_cuda::report::refuses;
use shakedown_cuda::types::{Resource, Sampling, array_format as format};
use shakedown_cuda::{Driver, In, Out, Result, Status, fetch, require};

use crate::driver::Libcuda;
use crate::{entry_points, session};

/// `cudaChannelFormatDesc`.
#[repr(C)]
#[derive(Clone, Copy, PartialEq)]
struct ChannelFormat {
    bits: [i32; 4],
    kind: i32,
}

/// `cudaResourceDesc` for linear and pitched memory, without the padding in which the versions differ.
#[repr(C)]
#[derive(Clone, Copy)]
struct RuntimeResource {
    kind: u32,
    address: u64,
    format: ChannelFormat,
    /// These three are as in a [`Resource`].
    width: usize,
    height: usize,
    pitch: usize,
}

/// `cudaTextureDesc`.
#[repr(C)]
#[derive(Clone, Copy)]
struct RuntimeSampling {
    address_modes: [u32; 3],
    filter: u32,
    reads_normalised: u32,
    srgb: u32,
    border: [f32; 4],
    normalised_coordinates: u32,
    mipmapping: [u32; 5],
    exact_trilinear: u32,
    seamless_cubemap: u32,
}

const SIGNED: i32 = 0;
const UNSIGNED: i32 = 1;
const FLOAT: i32 = 2;

/// The driver's format for each kind of channel, and its number of bits.
const FORMATS: [(u32, i32, i32); 8] = [
    (format::S8, SIGNED, 8),
    (format::S16, SIGNED, 16),
    (format::S32, SIGNED, 32),
    (format::U8, UNSIGNED, 8),
    (format::U16, UNSIGNED, 16),
    (format::U32, UNSIGNED, 32),
    (format::F16, FLOAT, 16),
    (format::F32, FLOAT, 32),
];

impl ChannelFormat {
    fn of(format: u32, channels: u32) -> Option<Self> {
        let &(_, kind, bits) = FORMATS.iter().find(|row| row.0 == format)?;
        let bits = [0, 1, 2, 3].map(|channel| if channel < channels { bits } else { 0 });
        Some(Self { bits, kind })
    }

    /// The driver's format, and the number of channels.
    fn for_driver(self) -> Result<(u32, u32)> {
        if !matches!(self.kind, SIGNED | UNSIGNED | FLOAT) {
            return Err(refuses(format!("the channel format kind {}", self.kind)));
        }
        let mut all = (FORMATS.iter()).flat_map(|row| [1, 2, 4].map(|channels| (row.0, channels)));
        let found = all.find(|&(format, channels)| Self::of(format, channels) == Some(self));
        found.ok_or(Status::INVALID_CHANNEL_DESCRIPTOR)
    }
}

impl From<&RuntimeSampling> for Sampling {
    fn from(given: &RuntimeSampling) -> Self {
        let flag = |value: u32, flag: u32| if value != 0 { flag } else { 0 };
        Self {
            address_modes: given.address_modes,
            filter: given.filter,
            flags: flag((given.reads_normalised == 0).into(), Self::READ_AS_INTEGER)
                | flag(given.normalised_coordinates, Self::NORMALISED_COORDINATES)
                | flag(given.srgb, Self::SRGB)
                | flag(given.exact_trilinear, Self::EXACT_TRILINEAR)
                | flag(given.seamless_cubemap, Self::SEAMLESS_CUBEMAP),
            mipmapping: given.mipmapping,
            border: given.border,
            ..Self::default()
        }
    }
}

impl From<Sampling> for RuntimeSampling {
    fn from(kept: Sampling) -> Self {
        let has = |flag: u32| u32::from(kept.flags & flag != 0);
        Self {
            address_modes: kept.address_modes,
            filter: kept.filter,
            reads_normalised: 1 - has(Sampling::READ_AS_INTEGER),
            srgb: has(Sampling::SRGB),
            border: kept.border,
            normalised_coordinates: has(Sampling::NORMALISED_COORDINATES),
            mipmapping: kept.mipmapping,
            exact_trilinear: has(Sampling::EXACT_TRILINEAR),
            seamless_cubemap: has(Sampling::SEAMLESS_CUBEMAP),
        }
    }
}

#[unsafe(no_mangle)]
extern "C" fn cudaCreateChannelDesc(x: i32, y: i32, z: i32, w: i32, kind: i32) -> ChannelFormat {
    let bits = [x, y, z, w];
    ChannelFormat { bits, kind }
}

entry_points!(
    fn cudaCreateTextureObject(
        object: Out<u64>,
        resource: In<RuntimeResource>,
        sampling: In<RuntimeSampling>,
        view: usize,
    ) -> Result {
        session::bind()?;
        let (given, sampling) = (resource.get()?, sampling.get()?);
        if !matches!(given.kind, Resource::LINEAR | Resource::PITCHED) {
            return Err(refuses(
                "a texture that is not of plain linear or pitched memory",
            ));
        }
        require(view == 0)?;
        let (format, channels) = given.format.for_driver()?;
        let is_short_integer = given.format.kind != FLOAT && given.format.bits[0] < 32;
        if sampling.reads_normalised != 0 && !is_short_integer {
            return Err(Status::INVALID_NORM_SETTING);
        }
        let gives_integers = given.format.kind != FLOAT && sampling.reads_normalised == 0;
        if given.kind == Resource::PITCHED && sampling.filter != 0 && gives_integers {
            return Err(Status::INVALID_FILTER_SETTING);
        }
        let resource = Resource {
            kind: given.kind,
            address: given.address,
            format,
            channels,
            width: given.width,
            height: given.height,
            pitch: given.pitch,
            ..Resource::default()
        };
        let sampling = Sampling::from(sampling);
        Libcuda.cuTexObjectCreate(object, (&resource).into(), (&sampling).into(), In::NULL)
    }

    fn cudaGetTextureObjectResourceDesc(resource: Out<RuntimeResource>, object: u64) -> Result {
        session::bind()?;
        let kept: Resource = fetch(|it| Libcuda.cuTexObjectGetResourceDesc(it, object))?;
        let format = ChannelFormat::of(kept.format, kept.channels);
        resource.set(RuntimeResource {
            kind: kept.kind,
            address: kept.address,
            format: format.ok_or(Status::INVALID_CHANNEL_DESCRIPTOR)?,
            width: kept.width,
            height: kept.height,
            pitch: kept.pitch,
        })
    }

    fn cudaGetTextureObjectTextureDesc(sampling: Out<RuntimeSampling>, object: u64) -> Result {
        session::bind()?;
        let kept: Sampling = fetch(|it| Libcuda.cuTexObjectGetTextureDesc(it, object))?;
        sampling.set(kept.into())
    }

    fn cudaDeviceGetTexture1DLinearMaxWidth(
        texels: Out<usize>,
        format: In<ChannelFormat>,
        ordinal: i32,
    ) -> Result {
        let (device, (format, channels)) = (session::device(ordinal)?, format.get()?.for_driver()?);
        Libcuda.cuDeviceGetTexture1DLinearMaxWidth(texels, format, channels, device)
    }
);
