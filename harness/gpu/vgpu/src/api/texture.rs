//! Texture objects over linear and pitched memory. An object is the address of a [`Texture`] on the device.

use std::collections::BTreeMap;
use std::sync::Mutex;

use shakedown_cuda::types::{Opaque, Resource, Sampling, array_format as format};
use shakedown_cuda::{In, Lock, Out, Result, Status, require};
use shakedown_ptx::{AddressMode, Conversion, Sampler, Texture};

use super::{cuDeviceGet, cuMemFree_v2};
use crate::device::{MAX_PITCHED_TEXTURE, MAX_TEXELS, TEXTURE_ALIGNMENT, TEXTURE_PITCH_ALIGNMENT};
use crate::memory::{Allocation, Kind, space};
use crate::{context, report};

/// What each object was made from.
static OBJECTS: Mutex<BTreeMap<u64, Origin>> = Mutex::new(BTreeMap::new());

#[derive(Clone, Copy)]
struct Origin {
    /// The id of the object's allocation, which its context's end may have freed.
    allocation: u64,
    resource: Resource,
    sampling: Sampling,
}

pub fn cuTexObjectCreate(
    object: Out<u64>,
    resource: In<Resource>,
    sampling: In<Sampling>,
    view: In<Opaque<112>>,
) -> Result {
    let context = context::current()?;
    let (&resource, &sampling) = (resource.get()?, sampling.get()?);
    if !matches!(resource.kind, Resource::LINEAR | Resource::PITCHED)
        || sampling.flags & Sampling::SRGB != 0
    {
        return Err(report::refuses(
            "a texture that is not of plain linear or pitched memory",
        ));
    }
    require(view.is_null())?;
    let texture = texture(&resource, &sampling)?;
    object.set_with(|| {
        let size = size_of::<Texture>() as u64;
        let home = space::insert(Allocation::on_device(context.owner(), Kind::Device, size)?)?;
        // SAFETY: the allocation is new, aligned, and of the struct's size.
        unsafe { (home.host as *mut Texture).write(texture) };
        let origin = Origin {
            allocation: home.id,
            resource,
            sampling,
        };
        OBJECTS.locked().insert(home.address, origin);
        Ok(home.address)
    })
}

pub fn cuTexObjectDestroy(object: u64) -> Result {
    context::current()?;
    if object == 0 {
        return Ok(());
    }
    let allocation = origin(object)?.allocation;
    cuMemFree_v2(object)?;
    // Another thread may have a new object at this address by now.
    let mut objects = OBJECTS.locked();
    if objects
        .get(&object)
        .is_some_and(|it| it.allocation == allocation)
    {
        objects.remove(&object);
    }
    Ok(())
}

pub fn cuTexObjectGetResourceDesc(resource: Out<Resource>, object: u64) -> Result {
    resource.set(origin(object)?.resource)
}

pub fn cuTexObjectGetTextureDesc(sampling: Out<Sampling>, object: u64) -> Result {
    sampling.set(origin(object)?.sampling)
}

pub fn cuDeviceGetTexture1DLinearMaxWidth(
    texels: Out<usize>,
    _format: u32,
    _channels: u32,
    device: i32,
) -> Result {
    cuDeviceGet((&mut 0).into(), device)?;
    texels.set(MAX_TEXELS as usize)
}

fn origin(object: u64) -> Result<Origin> {
    context::current()?;
    let home = space::starting_at(object).map(|home| home.id);
    let origin = OBJECTS.locked().get(&object).copied();
    let live = origin.filter(|origin| Some(origin.allocation) == home);
    live.ok_or(Status::INVALID_VALUE)
}

fn texture(resource: &Resource, sampling: &Sampling) -> Result<Texture> {
    let (unsigned, signed) = match sampling.flags & Sampling::READ_AS_INTEGER {
        0 => (Conversion::NormaliseUnsigned, Conversion::NormaliseSigned),
        _ => (Conversion::ZeroExtend, Conversion::SignExtend),
    };
    let (channel_bytes, conversion) = match resource.format {
        format::U8 => (1, unsigned),
        format::U16 => (2, unsigned),
        format::S8 => (1, signed),
        format::S16 => (2, signed),
        format::F16 => (2, Conversion::WidenHalf),
        format::U32 | format::S32 | format::F32 => (4, Conversion::ZeroExtend),
        other => return Err(report::refuses(format!("the texture format {other:#x}"))),
    };
    let (address, channels) = (resource.address, resource.channels);
    require(matches!(channels, 1 | 2 | 4))?;
    require(address != 0 && address.is_multiple_of(TEXTURE_ALIGNMENT.into()))?;
    let texel_bytes = (channels * channel_bytes) as usize;
    let [width, height, pitch] = match resource.kind {
        Resource::LINEAR => [resource.width / texel_bytes, 1, 0],
        _ => [resource.width, resource.height, resource.pitch],
    };
    let sampler = sampler(sampling)?;
    if resource.kind == Resource::LINEAR {
        require(width <= MAX_TEXELS as usize)?;
    } else {
        let mut sizes = [width, height, pitch].into_iter().zip(MAX_PITCHED_TEXTURE);
        require(sizes.all(|(size, most)| (1..=most as usize).contains(&size)))?;
        require(pitch.is_multiple_of(TEXTURE_PITCH_ALIGNMENT as usize))?;
        require(width * texel_bytes <= pitch)?;
        let is_integer = matches!(conversion, Conversion::ZeroExtend | Conversion::SignExtend);
        require(sampler.filters == 0 || !is_integer || resource.format == format::F32)?;
    }
    Ok(Texture {
        channels,
        channel_bytes,
        conversion,
        pitch: pitch as u32,
        address,
        size: [width as u32, height as u32],
        sampler,
    })
}

fn sampler(sampling: &Sampling) -> Result<Sampler> {
    use AddressMode::{Border, Clamp, Mirror, Wrap};
    let normalised = sampling.flags & Sampling::NORMALISED_COORDINATES != 0;
    // Only normalised coordinates can wrap or be mirrored.
    let modes = if normalised {
        [Wrap, Clamp, Mirror, Border]
    } else {
        [Clamp, Clamp, Clamp, Border]
    };
    let [x, y, _] = sampling
        .address_modes
        .map(|mode| modes.get(mode as usize).copied());
    require(sampling.filter <= 1)?;
    Ok(Sampler {
        modes: x.zip(y).ok_or(Status::INVALID_VALUE)?.into(),
        normalised: normalised.into(),
        filters: sampling.filter,
        border: sampling.border,
    })
}
