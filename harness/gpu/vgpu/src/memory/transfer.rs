//! Copies and fills, checked when they are asked for and done when their stream gets to them.

use std::sync::Arc;

use shakedown_cuda::{Result, Status, require};

use super::{Allocation, space};

/// Copies from pageable memory up to this size return at once, as NVIDIA's driver stages them.
const MAX_STAGED: usize = 64 << 10;

/// A box of bytes: the width of a row, the rows in a slice, and the slices.
#[derive(Clone, Copy)]
pub struct Extent {
    pub width: usize,
    pub height: usize,
    pub depth: usize,
}

/// Where such a box lies.
#[derive(Clone, Copy, Default)]
pub struct Pitched {
    pub address: u64,
    pub row_pitch: usize,
    pub slice_pitch: usize,
    /// The caller said that it is memory of the driver's.
    pub must_be_allocated: bool,
}

impl Extent {
    pub fn linear(width: usize) -> Self {
        Self {
            width,
            height: 1,
            depth: 1,
        }
    }

    pub fn is_empty(self) -> bool {
        self.width == 0 || self.height == 0 || self.depth == 0
    }

    fn rows(self) -> impl Iterator<Item = (usize, usize)> {
        (0..self.depth).flat_map(move |z| (0..self.height).map(move |y| (y, z)))
    }
}

impl Pitched {
    /// From the first byte to the last.
    fn span(self, extent: Extent) -> Option<u64> {
        let slices = (extent.depth - 1).checked_mul(self.slice_pitch)?;
        let rows = (extent.height - 1).checked_mul(self.row_pitch)?;
        Some(slices.checked_add(rows)?.checked_add(extent.width)? as u64)
    }
}

/// A [`Pitched`] that was found to be in bounds, at the address where the driver can reach it.
struct Place {
    at: Pitched,
    /// `None` for the program's pageable memory.
    allocation: Option<Arc<Allocation>>,
}

impl Place {
    fn resolve(mut at: Pitched, extent: Extent, write: bool) -> Result<Self> {
        require(extent.height == 1 || at.row_pitch >= extent.width)?;
        let end = at
            .span(extent)
            .and_then(|span| at.address.checked_add(span));
        let end = end.ok_or(Status::INVALID_VALUE)?;
        let allocation = space::find(at.address);
        match &allocation {
            Some(allocation) => {
                require(end <= allocation.end() && (allocation.writable || !write))?;
                at.address = allocation.host + (at.address - allocation.address);
            }
            None => {
                require(!at.must_be_allocated && at.address != 0 && !is_device_address(at.address))?
            }
        }
        Ok(Self { at, allocation })
    }

    fn row(&self, (y, z): (usize, usize)) -> *mut u8 {
        (self.at.address as usize + y * self.at.row_pitch + z * self.at.slice_pitch) as *mut u8
    }

    fn is_on_device(&self) -> bool {
        self.allocation
            .as_ref()
            .is_some_and(|found| found.is_on_device())
    }
}

fn is_device_address(address: u64) -> bool {
    let devices = crate::driver::devices().unwrap_or_default();
    devices.iter().any(|device| device.arena.contains(address))
}

pub struct Transfer {
    to: Place,
    from: Place,
    extent: Extent,
    staged: Vec<u8>,
}

impl Transfer {
    /// `extent` must not be empty.
    pub fn new(to: Pitched, from: Pitched, extent: Extent) -> Result<Self> {
        Ok(Self {
            to: Place::resolve(to, extent, true)?,
            from: Place::resolve(from, extent, false)?,
            extent,
            staged: Vec::new(),
        })
    }

    pub fn stays_on_devices(&self) -> bool {
        self.to.is_on_device() && self.from.is_on_device()
    }

    /// Tries to make the copy independent of pageable memory, which the program may reuse as
    /// soon as the call returns.
    pub fn detach(&mut self) -> bool {
        if self.to.allocation.is_none() {
            return false;
        }
        if self.from.allocation.is_none() {
            let span = self.from.at.span(self.extent).map(|span| span as usize);
            let Some(span) = span.filter(|&span| span <= MAX_STAGED) else {
                return false;
            };
            // SAFETY: the program says that the range is readable.
            self.staged =
                unsafe { std::slice::from_raw_parts(self.from.row((0, 0)), span) }.to_vec();
            self.from.at.address = self.staged.as_ptr() as u64;
        }
        true
    }

    pub fn run(self) {
        for row in self.extent.rows() {
            // SAFETY: each side is in an allocation that we hold, in `staged`, or in pageable
            // memory that the program vouches for and whose call is still waiting.
            unsafe {
                self.to
                    .row(row)
                    .copy_from(self.from.row(row), self.extent.width)
            };
        }
    }
}

pub struct Fill<T> {
    to: Place,
    extent: Extent,
    value: T,
}

impl<T: Copy> Fill<T> {
    /// Sets `height` rows of `count` elements. Neither may be zero.
    pub fn new(
        address: u64,
        row_pitch: usize,
        value: T,
        count: usize,
        height: usize,
    ) -> Result<Self> {
        let size = size_of::<T>();
        require((address as usize).is_multiple_of(size))?;
        require(height == 1 || row_pitch.is_multiple_of(size))?;
        let width = count.checked_mul(size).ok_or(Status::INVALID_VALUE)?;
        let extent = Extent {
            width,
            height,
            depth: 1,
        };
        let at = Pitched {
            address,
            row_pitch,
            slice_pitch: 0,
            must_be_allocated: true,
        };
        let to = Place::resolve(at, extent, true)?;
        Ok(Self { to, extent, value })
    }

    pub fn stays_on_devices(&self) -> bool {
        self.to.is_on_device()
    }

    pub fn run(self) {
        for row in self.extent.rows() {
            let row = self.to.row(row).cast::<T>();
            for index in 0..self.extent.width / size_of::<T>() {
                // SAFETY: the element is aligned, and in an allocation that we hold.
                unsafe { row.add(index).write(self.value) };
            }
        }
    }
}
