//! What is known about an address.

use std::sync::atomic::Ordering::Relaxed;

use shakedown_cuda::types::{Address, memory_type};
use shakedown_cuda::{Out, Result, Status, require};

use crate::driver;
use crate::memory::{Allocation, Kind, space};

const HOST_POINTER: u32 = 4;
const SYNC_OPERATIONS: u32 = 6;
const DEVICE_ORDINAL: u32 = 9;

pub fn cuPointerGetAttribute(data: Address, attribute: u32, address: u64) -> Result {
    driver::devices()?;
    let found = space::find(address).ok_or(Status::INVALID_VALUE)?;
    require(attribute != HOST_POINTER || !found.is_on_device())?;
    write(data, attribute, value(&found, attribute, address))
}

/// Unlike the call for one attribute, it accepts any address.
pub fn cuPointerGetAttributes(
    count: u32,
    attributes: Out<u32>,
    data: Out<Address>,
    address: u64,
) -> Result {
    driver::devices()?;
    // SAFETY: the caller gives the length of both arrays.
    let (attributes, data) = unsafe {
        (
            attributes.input().first(count as usize)?,
            data.input().first(count as usize)?,
        )
    };
    let found = space::find(address);
    attributes
        .iter()
        .zip(data)
        .try_for_each(|(&attribute, &data)| {
            let value = match (&found, attribute) {
                (Some(found), _) => value(found, attribute, address),
                (None, HOST_POINTER) => address,
                (None, DEVICE_ORDINAL) => -2_i32 as u64,
                (None, _) => 0,
            };
            write(data, attribute, value)
        })
}

pub fn cuPointerSetAttribute(value: Address, attribute: u32, address: u64) -> Result {
    driver::devices()?;
    require(attribute == SYNC_OPERATIONS)?;
    let found = space::find(address).ok_or(Status::INVALID_VALUE)?;
    // SAFETY: this attribute is documented as a 32-bit number.
    let value: u32 = unsafe { Out::at(value) }.get()?;
    found.sync_operations.store(value != 0, Relaxed);
    Ok(())
}

/// The value of a `CUpointer_attribute`.
fn value(allocation: &Allocation, attribute: u32, address: u64) -> u64 {
    match (attribute, &allocation.kind) {
        (1, _) => allocation.owner.context.0 as u64,
        (2, Kind::Pinned { .. } | Kind::Registered { .. }) => memory_type::HOST.into(),
        (2, _) => memory_type::DEVICE.into(),
        (3, _) => address,
        (HOST_POINTER, _) if !allocation.is_on_device() => address,
        (SYNC_OPERATIONS, _) => allocation.sync_operations.load(Relaxed).into(),
        (7 | 20, _) => allocation.id,
        (8, Kind::Managed(_)) | (13, _) => 1,
        (DEVICE_ORDINAL, _) => allocation.owner.device.ordinal as u64,
        (11 | 19, _) => allocation.address,
        (12 | 18, _) => allocation.length,
        (16, _) => 1 | u64::from(allocation.writable) << 1,
        (17, Kind::Pooled(pool)) => pool.handle.0 as u64,
        _ => 0,
    }
}

fn write(data: Address, attribute: u32, value: u64) -> Result {
    // SAFETY: the caller has a place of the attribute's documented width.
    unsafe {
        match attribute {
            2 | 6 | 8..=10 | 13 | 15 | 16 | 21 => Out::at(data).set(value as u32),
            1 | 3 | 4 | 7 | 11 | 12 | 14 | 17..=20 => Out::at(data).set(value),
            _ => Err(Status::INVALID_VALUE),
        }
    }
}
