//! What is known about an address.

use std::sync::atomic::Ordering::Relaxed;

use shakedown_cuda::structs::memory_type;
use shakedown_cuda::{Array, In, Out, Result, Status, entry_points, require};

use crate::driver;
use crate::memory::{Allocation, Kind, space};

const HOST_POINTER: u32 = 4;
const SYNC_OPERATIONS: u32 = 6;
const DEVICE_ORDINAL: u32 = 9;

entry_points!(
    fn cuPointerGetAttribute(data: Out<u32>, attribute: u32, address: u64) -> Result {
        driver::devices()?;
        let found = space::find(address).ok_or(Status::INVALID_VALUE)?;
        require(attribute != HOST_POINTER || !found.is_on_device())?;
        write(&data, attribute, value(&found, attribute, address))
    }

    /// Unlike the call for one attribute, it accepts any address.
    fn cuPointerGetAttributes(
        count: u32,
        attributes: Array<u32>,
        data: Array<Out<u32>>,
        address: u64,
    ) -> Result {
        driver::devices()?;
        // SAFETY: the caller gives the length of both arrays.
        let (attributes, data) = unsafe {
            (
                attributes.first(count as usize)?,
                data.first(count as usize)?,
            )
        };
        let found = space::find(address);
        attributes
            .iter()
            .zip(data)
            .try_for_each(|(&attribute, data)| {
                let value = match (&found, attribute) {
                    (Some(found), _) => value(found, attribute, address),
                    (None, HOST_POINTER) => address,
                    (None, DEVICE_ORDINAL) => -2_i32 as u64,
                    (None, _) => 0,
                };
                write(data, attribute, value)
            })
    }

    fn cuPointerSetAttribute(value: In<u32>, attribute: u32, address: u64) -> Result {
        driver::devices()?;
        require(attribute == SYNC_OPERATIONS)?;
        let found = space::find(address).ok_or(Status::INVALID_VALUE)?;
        found.sync_operations.store(*value.get()? != 0, Relaxed);
        Ok(())
    }
);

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

fn write(data: &Out<u32>, attribute: u32, value: u64) -> Result {
    match attribute {
        2 | 6 | 8..=10 | 13 | 15 | 16 | 21 => data.set(value as u32),
        // SAFETY: these attributes are documented as pointers or 64-bit numbers.
        1 | 3 | 4 | 7 | 11 | 12 | 14 | 17..=20 => unsafe { data.cast() }.set(value),
        _ => Err(Status::INVALID_VALUE),
    }
}
