//! Atomic operations. Neighbouring lanes with the same target share one compare-and-swap.

use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicU16, AtomicU32, AtomicU64};

use super::gather::Element;
use super::memory::Target;
use super::runner::{Runner, Step};
use crate::alu::Subnormals;
use crate::code::{CombineFn, Op, Transfer};
use crate::lanes::{self, Bits, WARP};
use crate::registers::Active;
use crate::{Region, Space};

impl Runner<'_, '_> {
    /// # Safety
    ///
    /// As for [`Self::execute`].
    pub unsafe fn atomic(
        &mut self,
        op: &Op,
        transfer: &Transfer,
        combine: CombineFn,
        active: &Active,
    ) -> Step {
        self.worker.flushing.require(Subnormals::Keep);
        // SAFETY: the caller's promise.
        unsafe {
            match transfer.element {
                2 => self.atomic_on::<u16>(op, transfer, combine, active),
                4 => self.atomic_on::<u32>(op, transfer, combine, active),
                _ => self.atomic_on::<u64>(op, transfer, combine, active),
            }
        }
    }

    #[inline(never)]
    unsafe fn atomic_on<T: Cell>(
        &mut self,
        op: &Op,
        transfer: &Transfer,
        combine: CombineFn,
        active: &Active,
    ) -> Step {
        let [addresses, b, c] = [0, 1, 2].map(|input| active.file.get(op.inputs.all[input]));
        let (mut region, mut changed, mut global) = (Region::NOWHERE, false, false);
        for (warp, bits) in lanes::warps(active.lanes) {
            let (mut rest, mut olds) = (bits, [T::Lane::default(); WARP]);
            // SAFETY: the registers are the operation's own, and each target is checked.
            unsafe {
                let addresses = addresses.warp::<u64>(warp);
                let (b, c) = (b.warp::<T::Lane>(warp), c.warp::<T::Lane>(warp));
                while let Some(first) = Bits(rest).next() {
                    let generic = addresses[first].wrapping_add(transfer.bias);
                    if !region.fits(generic, size_of::<T>() as u64) {
                        let lane = warp * WARP + first;
                        let Target::Region(found) = self.locate(transfer, generic, true, lane)?
                        else {
                            return Err(transfer.trap(generic, true, lane));
                        };
                        (region, global) = (found, transfer.space_of(generic) == Space::Global);
                    }
                    let target = region.host.add((generic - region.address) as usize);
                    let waiting = rest;
                    changed |= T::update(target.cast(), global, |mut value| {
                        rest = waiting;
                        let mut lane = first;
                        loop {
                            olds[lane] = value.widen();
                            value =
                                T::truncate(combine(value.into(), b[lane].into(), c[lane].into()));
                            rest &= rest - 1;
                            match Bits(rest).next() {
                                Some(next) if addresses[next] == addresses[first] => lane = next,
                                _ => break value,
                            }
                        }
                    });
                }
                if let Some(&output) = op.outputs.first() {
                    let out = active.file.get(output).vary(active.keep_for(op));
                    lanes::blend(&mut out[warp], &olds, bits);
                }
            }
        }
        if !op.outputs.is_empty() && !changed {
            self.note_poll(global);
        }
        Ok(())
    }
}

/// What an atomic operation can change.
trait Cell: Element<Lane: Into<u64>> + Into<u64> {
    fn truncate(bits: u64) -> Self;

    /// Returns whether the value changed. Memory that is not `contended` is this thread's alone.
    ///
    /// # Safety
    ///
    /// The target must be writable and aligned.
    unsafe fn update(target: *mut Self, contended: bool, next: impl FnMut(Self) -> Self) -> bool;
}

macro_rules! cells {
    ($($int:ty: $atomic:ty),+) => {$(
        impl Cell for $int {
            #[inline(always)]
            fn truncate(bits: u64) -> Self {
                bits as Self
            }

            #[inline(always)]
            unsafe fn update(
                target: *mut Self,
                contended: bool,
                mut next: impl FnMut(Self) -> Self,
            ) -> bool {
                // SAFETY: the caller's promise.
                let cell = unsafe { <$atomic>::from_ptr(target) };
                let mut old = cell.load(SeqCst);
                loop {
                    let new = next(old);
                    if !contended {
                        cell.store(new, Relaxed);
                    } else if let Err(current) = cell.compare_exchange_weak(old, new, SeqCst, SeqCst) {
                        old = current;
                        continue;
                    }
                    break new != old;
                }
            }
        }
    )+};
}

cells!(u16: AtomicU16, u32: AtomicU32, u64: AtomicU64);
