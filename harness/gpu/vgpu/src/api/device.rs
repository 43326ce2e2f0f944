//! Devices, and access between them.

use shakedown_cuda::{Handle, Lock, Out, Result, Status, Text, require};

use crate::context;
use crate::device::uuid;
use crate::driver::{device, devices};

pub use cuDeviceGetUuid_v2 as cuDeviceGetUuid;

pub fn cuDeviceGetCount(count: Out<i32>) -> Result {
    count.set(devices()?.len() as i32)
}

pub fn cuDeviceGet(result: Out<i32>, ordinal: i32) -> Result {
    result.set(device(ordinal)?.ordinal)
}

pub fn cuDeviceGetName(name: Out<u8>, capacity: i32, ordinal: i32) -> Result {
    device(ordinal)?;
    set_text(&name, capacity, "Virtual GPU")
}

pub fn cuDeviceGetUuid_v2(result: Out<[u8; 16]>, ordinal: i32) -> Result {
    result.set(uuid(device(ordinal)?.index))
}

pub fn cuDeviceTotalMem_v2(bytes: Out<usize>, ordinal: i32) -> Result {
    bytes.set(device(ordinal)?.arena.capacity as usize)
}

pub fn cuDeviceGetAttribute(value: Out<i32>, attribute: u32, ordinal: i32) -> Result {
    value.set(
        device(ordinal)?
            .attribute(attribute)
            .ok_or(Status::INVALID_VALUE)?,
    )
}

pub fn cuDeviceComputeCapability(major: Out<i32>, minor: Out<i32>, ordinal: i32) -> Result {
    let capability = device(ordinal)?.capability as i32;
    major.set(capability / 10)?;
    minor.set(capability % 10)
}

pub fn cuDeviceGetPCIBusId(id: Out<u8>, capacity: i32, ordinal: i32) -> Result {
    set_text(
        &id,
        capacity,
        &format!("0000:{:02X}:00.0", device(ordinal)?.pci_bus()),
    )
}

pub fn cuDeviceGetByPCIBusId(result: Out<i32>, id: Text) -> Result {
    let mut devices = devices()?.iter();
    let bus = id
        .name()?
        .rsplit(':')
        .nth(1)
        .and_then(|bus| u32::from_str_radix(bus, 16).ok());
    let bus = bus.ok_or(Status::INVALID_VALUE)?;
    let found = devices.find(|device| device.pci_bus() == bus);
    result.set(found.ok_or(Status::INVALID_DEVICE)?.ordinal)
}

pub fn cuDeviceCanAccessPeer(can: Out<i32>, ordinal: i32, peer: i32) -> Result {
    can.set(i32::from(device(ordinal)?.index != device(peer)?.index))
}

pub fn cuDeviceGetP2PAttribute(value: Out<i32>, attribute: u32, from: i32, to: i32) -> Result {
    if device(from)?.index == device(to)?.index {
        return Err(Status::INVALID_DEVICE);
    }
    require((1..=5).contains(&attribute))?;
    // Access and atomics work.
    value.set(i32::from(matches!(attribute, 2 | 3)))
}

pub fn cuCtxEnablePeerAccess(peer: Handle, flags: u32) -> Result {
    let (own, peer) = (context::current()?, context::get(peer)?);
    require(flags == 0)?;
    if own.device.index == peer.device.index {
        return Err(Status::PEER_ACCESS_UNSUPPORTED);
    }
    let added = own.settings.locked().peers.insert(peer.handle);
    added
        .then_some(())
        .ok_or(Status::PEER_ACCESS_ALREADY_ENABLED)
}

pub fn cuCtxDisablePeerAccess(peer: Handle) -> Result {
    let own = context::current()?;
    own.drain();
    let removed = own.settings.locked().peers.remove(&peer);
    removed.then_some(()).ok_or(Status::PEER_ACCESS_NOT_ENABLED)
}

fn set_text(buffer: &Out<u8>, capacity: i32, text: &str) -> Result {
    // SAFETY: the caller gave the capacity of its buffer.
    unsafe { buffer.set_text(text, capacity.max(0) as usize) }.map(drop)
}
