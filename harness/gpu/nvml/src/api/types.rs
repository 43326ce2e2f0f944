//! The structs of `nvml.h`.

use shakedown_cuda::machine;

use crate::{Card, Process};

/// `nvmlMemory_v2_t`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct MemoryV2 {
    pub version: u32,
    pub total: u64,
    pub reserved: u64,
    pub free: u64,
    pub used: u64,
}

/// `nvmlTemperature_v1_t`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Temperature {
    pub version: u32,
    pub sensor: u32,
    pub celsius: u32,
}

/// Returns what a caller puts in the first field of a versioned struct.
pub const fn version_of<T>(version: u32) -> u32 {
    size_of::<T>() as u32 | version << 24
}

/// The part of `nvmlPciInfo_t` that all its versions have.
#[repr(C)]
pub struct PciInfoV1 {
    short_id: [u8; 16],
    domain: u32,
    bus: u32,
    device: u32,
    device_id: u32,
    subsystem_id: u32,
}

/// `nvmlPciInfo_t`.
#[repr(C)]
pub struct PciInfo {
    first: PciInfoV1,
    id: [u8; 32],
}

impl PciInfoV1 {
    pub fn of(card: &Card) -> Self {
        /// The lower half is NVIDIA's vendor number, and the upper one names no real product.
        const DEVICE_ID: u32 = 0x10de;
        Self {
            short_id: padded(&machine::pci_id(card.index)),
            domain: 0,
            bus: machine::pci_bus(card.index),
            device: 0,
            device_id: DEVICE_ID,
            subsystem_id: DEVICE_ID,
        }
    }
}

impl PciInfo {
    pub fn of(card: &Card) -> Self {
        Self {
            first: PciInfoV1::of(card),
            id: padded(&card.pci_id()),
        }
    }
}

fn padded<const N: usize>(text: &str) -> [u8; N] {
    std::array::from_fn(|at| text.as_bytes().get(at).copied().unwrap_or(0))
}

/// `nvmlProcessInfo_v1_t` has no instances, and the later versions have two.
#[repr(C)]
pub struct ProcessInfo<const INSTANCES: usize> {
    pid: u32,
    bytes: u64,
    instances: [u32; INSTANCES],
}

impl<const INSTANCES: usize> ProcessInfo<INSTANCES> {
    pub fn of(&Process { pid, bytes }: &Process) -> Self {
        Self {
            pid,
            bytes,
            instances: [u32::MAX; INSTANCES],
        }
    }
}
