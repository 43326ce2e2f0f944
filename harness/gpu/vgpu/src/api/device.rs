//! Devices, and access between them.

use shakedown_cuda::{Handle, Lock, Out, Result, Status, Text, machine, require};

use crate::context;
use crate::driver::{device, devices};

pub fn cuDeviceGetCount(count: Out<i32>) -> Result {
    count.set(devices()?.len() as i32)
}

pub fn cuDeviceGet(result: Out<i32>, ordinal: i32) -> Result {
    result.set(device(ordinal)?.ordinal)
}

pub fn cuDeviceGetName(name: Out<u8>, capacity: i32, ordinal: i32) -> Result {
    device(ordinal)?;
    set_text(&name, capacity, machine::NAME)
}

/// This form knows nothing of MIG, and gives the card's.
pub fn cuDeviceGetUuid(result: Out<[u8; 16]>, ordinal: i32) -> Result {
    result.set(machine::uuid(device(ordinal)?.index, false))
}

pub fn cuDeviceGetUuid_v2(result: Out<[u8; 16]>, ordinal: i32) -> Result {
    let device = device(ordinal)?;
    result.set(machine::uuid(device.index, device.mig))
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
    set_text(&id, capacity, &machine::pci_id(device(ordinal)?.index))
}

pub fn cuDeviceGetByPCIBusId(result: Out<i32>, id: Text) -> Result {
    let mut devices = devices()?.iter();
    let bus = machine::bus_in(id.name()?).ok_or(Status::INVALID_VALUE)?;
    let found = devices.find(|device| machine::pci_bus(device.index) == bus);
    result.set(found.ok_or(Status::INVALID_DEVICE)?.ordinal)
}

pub fn cuDeviceCanAccessPeer(can: Out<i32>, ordinal: i32, peer: i32) -> Result {
    can.set(i32::from(device(ordinal)?.is_peer_of(device(peer)?)))
}

pub fn cuDeviceGetP2PAttribute(value: Out<i32>, attribute: u32, from: i32, to: i32) -> Result {
    if device(from)?.index == device(to)?.index {
        return Err(Status::INVALID_DEVICE);
    }
    require((1..=5).contains(&attribute))?;
    // Access and atomics work between peers.
    let are_peers = device(from)?.is_peer_of(device(to)?);
    value.set(i32::from(are_peers && matches!(attribute, 2 | 3)))
}

pub fn cuCtxEnablePeerAccess(peer: Handle, flags: u32) -> Result {
    let (own, peer) = (context::current()?, context::get(peer)?);
    require(flags == 0)?;
    if !own.device.is_peer_of(peer.device) {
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
