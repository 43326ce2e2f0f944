//! Local memory. As on a GPU, the lanes' words are interleaved, so a variable has the same address
//! in every thread and reading it is one contiguous copy.

use std::ops::Range;

use super::moves::Move;
use super::runner::{LaneTrap, Runner, Step};
use super::worker::grow;
use crate::code::Transfer;
use crate::lanes::{self, LANES, Mask, WARP};
use crate::registers::{Active, Register};
use crate::{TrapKind, window};

/// What CUDA allows a thread.
const MAX_BYTES: u64 = 512 << 10;

#[derive(Default)]
pub struct LocalMemory {
    /// Four bytes of every lane.
    rows: Vec<[u32; LANES]>,
}

impl LocalMemory {
    #[inline(always)]
    pub fn read(&self, offset: usize, size: u8, lane: usize) -> u64 {
        let word = u64::from(self.rows[offset / 4][lane]);
        match size {
            8 => word | u64::from(self.rows[offset / 4 + 1][lane]) << 32,
            _ => word >> (offset % 4 * 8) & ((1 << (size * 8)) - 1),
        }
    }

    #[inline(always)]
    fn write(&mut self, offset: usize, size: u8, lane: usize, value: u64) {
        if size == 8 {
            self.rows[offset / 4 + 1][lane] = (value >> 32) as u32;
        }
        let (word, shift) = (&mut self.rows[offset / 4][lane], offset % 4 * 8);
        let mask = u32::MAX >> (32 - 8 * size.min(4)) << shift;
        *word = *word & !mask | (value as u32) << shift & mask;
    }

    /// Moves a 4- or 8-byte value for every lane of the warps that have one in `lanes`.
    ///
    /// # Safety
    ///
    /// The register must be of that size.
    unsafe fn copy_warps(
        &mut self,
        offset: usize,
        size: u8,
        register: Register,
        lanes: Mask,
        write: bool,
    ) {
        let (low, rest) = self.rows[offset / 4..]
            .split_first_mut()
            .expect("the offset is checked");
        for (warp, _) in lanes::warps(lanes) {
            let low = &mut low.as_chunks_mut::<WARP>().0[warp];
            let high = rest
                .first_mut()
                .filter(|_| size == 8)
                .map(|row| &mut row.as_chunks_mut::<WARP>().0[warp]);
            // SAFETY: the caller's promise.
            unsafe {
                match (high, write) {
                    (None, true) => *low = *register.warp(warp),
                    (None, false) => register.vary(0)[warp] = *low,
                    (Some(high), true) => {
                        let values = *register.warp::<u64>(warp);
                        (*low, *high) = (
                            values.map(|value| value as u32),
                            values.map(|value| (value >> 32) as u32),
                        );
                    }
                    (Some(high), false) => {
                        register.vary(0)[warp] = std::array::from_fn(|lane| {
                            u64::from(high[lane]) << 32 | u64::from(low[lane])
                        });
                    }
                }
            }
        }
    }
}

impl Runner<'_, '_> {
    /// Makes room for `size` bytes above `top`.
    #[inline(always)]
    pub fn reserve_stack(
        &mut self,
        top: u32,
        size: u64,
        align: u32,
        lanes: Mask,
    ) -> Step<Range<u32>> {
        let trap = |kind| LaneTrap::new(kind, lanes::first(lanes));
        let start = u64::from(top).next_multiple_of(align.max(1).into());
        let end = start.saturating_add(size);
        if end > MAX_BYTES {
            return Err(trap(TrapKind::StackOverflow));
        }
        grow(
            &mut self.group.local.rows,
            end.div_ceil(4) as usize,
            [0; LANES],
        )
        .map_err(trap)?;
        Ok(start as u32..end as u32)
    }

    /// The offset of an aligned access that lies within the stack.
    #[inline(always)]
    pub fn local_offset(
        &self,
        transfer: &Transfer,
        generic: u64,
        active: &Active,
    ) -> Option<usize> {
        let (offset, size) = (generic.wrapping_sub(window::LOCAL), transfer.size());
        let top = u64::from(self.group.frames[active.frame].local.end);
        (offset < top.saturating_sub(size - 1) && offset & (size - 1) == 0)
            .then_some(offset as usize)
    }

    /// Like a [`MoveFn`](super::MoveFn), except that the first lane must succeed.
    ///
    /// # Safety
    ///
    /// The registers must be of the classes that the transfer implies.
    pub unsafe fn transfer_local(
        &mut self,
        transfer: &Transfer,
        job: &Move<'_>,
        write: bool,
        active: &Active,
    ) -> Step<Mask> {
        let (size, wide) = (transfer.element, transfer.element == 8);
        let parts = || {
            (0..transfer.count.into())
                .map(|part| job.value(part))
                .zip((0..).step_by(size.into()))
        };
        // SAFETY: the caller's promise.
        unsafe {
            let generic = |lane| job.addresses.lane::<u64>(lane).wrapping_add(job.bias);
            let first = lanes::first(job.lanes);
            let start = self.local_offset(transfer, generic(first), active);
            let start = start.ok_or_else(|| transfer.trap(generic(first), write, first))?;

            let spared = if write {
                self.group.live & !job.lanes
            } else {
                job.keep
            };
            if spared == 0 && size >= 4 && job.addresses.is_uniform() {
                parts().for_each(|(register, part)| {
                    self.group
                        .local
                        .copy_warps(start + part, size, register, job.lanes, write)
                });
                return Ok(0);
            }
            let mut missed = 0;
            for (register, part) in parts() {
                missed = match (write, wide) {
                    (true, _) => self.each_local(transfer, job, active, |local, offset, lane| {
                        local.write(offset + part, size, lane, register.bits(lane, wide));
                    }),
                    (false, true) => {
                        let out = register.vary::<u64>(job.keep).as_flattened_mut();
                        self.each_local(transfer, job, active, |local, offset, lane| {
                            out[lane] = local.read(offset + part, 8, lane)
                        })
                    }
                    (false, false) => {
                        let out = register.vary::<u32>(job.keep).as_flattened_mut();
                        self.each_local(transfer, job, active, |local, offset, lane| {
                            out[lane] = local.read(offset + part, size.min(4), lane) as u32;
                        })
                    }
                };
            }
            Ok(missed)
        }
    }

    /// Visits the lanes whose address is on the stack, and returns the others.
    #[inline(always)]
    fn each_local(
        &mut self,
        transfer: &Transfer,
        job: &Move<'_>,
        active: &Active,
        mut visit: impl FnMut(&mut LocalMemory, usize, usize),
    ) -> Mask {
        lanes::filter(job.lanes, |lane| {
            // SAFETY: addresses are 64 bits wide.
            let generic = unsafe { job.addresses.lane::<u64>(lane) }.wrapping_add(job.bias);
            let offset = self.local_offset(transfer, generic, active);
            offset
                .map(|offset| visit(&mut self.group.local, offset, lane))
                .is_none()
        })
    }
}
