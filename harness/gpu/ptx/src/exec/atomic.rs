//! Atomic operations. Neighbouring lanes with the same target share one compare-and-swap.

use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicU16, AtomicU32, AtomicU64};

use super::memory::Target;
use super::runner::{Runner, Step};
use crate::Space;
use crate::alu::Subnormals;
use crate::code::{CombineFn, Op, Transfer};
use crate::lanes::{self, Bits, WARP};
use crate::registers::Active;

impl Runner<'_, '_> {
    /// # Safety
    ///
    /// As for [`Self::execute`].
    #[inline(never)]
    pub unsafe fn atomic(
        &mut self,
        op: &Op,
        transfer: &Transfer,
        combine: CombineFn,
        active: &Active,
    ) -> Step {
        self.worker.flushing.require(Subnormals::Keep);
        let [addresses, b, c] = [0, 1, 2].map(|input| active.file.get(op.inputs.all[input]));
        let (bias, wide) = (transfer.bias, transfer.element == 8);
        let width = u64::MAX >> (64 - 8 * transfer.element);
        let output = op.outputs.first().map(|&reg| active.file.get(reg));
        let (mut changed, mut global) = (false, false);
        for (warp, bits) in lanes::warps(active.lanes) {
            let (mut rest, mut olds) = (Bits(bits), [0; WARP]);
            // SAFETY: the registers are the operation's own, and `locate` vouches for the target.
            unsafe {
                let addresses = addresses.warp::<u64>(warp);
                while let Some(first) = rest.next() {
                    let mut sharers = 1 << first;
                    while let Some(next) = Bits(rest.0)
                        .next()
                        .filter(|&next| addresses[next] == addresses[first])
                    {
                        sharers |= 1 << next;
                        rest.next();
                    }
                    let (generic, lane) =
                        (addresses[first].wrapping_add(bias), warp * WARP + first);
                    let Target::Region(region) = self.locate(transfer, generic, true, lane)? else {
                        return Err(transfer.trap(generic, true, lane));
                    };
                    global = transfer.space_of(generic) == Space::Global;
                    let target = region.host.add((generic - region.address) as usize);
                    changed |= update(target, transfer.element, global, |old| {
                        Bits(sharers).fold(old, |old, lane| {
                            olds[lane] = old;
                            let lane = warp * WARP + lane;
                            combine(old, b.bits(lane, wide), c.bits(lane, wide)) & width
                        })
                    });
                }
                match output {
                    Some(output) if wide => {
                        let out = &mut output.vary(active.keep_for(op))[warp];
                        Bits(bits).for_each(|lane| out[lane] = olds[lane]);
                    }
                    Some(output) => {
                        let out = &mut output.vary(active.keep_for(op))[warp];
                        Bits(bits).for_each(|lane| out[lane] = olds[lane] as u32);
                    }
                    None => {}
                }
            }
        }
        if output.is_some() && !changed {
            self.note_poll(global);
        }
        Ok(())
    }
}

/// Returns whether the value changed. Memory that is not `contended` is this thread's alone.
///
/// # Safety
///
/// The target must be `size` writable bytes, and aligned.
#[inline(always)]
unsafe fn update(
    target: *mut u8,
    size: u8,
    contended: bool,
    mut next: impl FnMut(u64) -> u64,
) -> bool {
    macro_rules! with {
        ($atomic:ty, $int:ty) => {{
            // SAFETY: the caller's promise.
            let cell = unsafe { <$atomic>::from_ptr(target.cast()) };
            let mut old = cell.load(SeqCst);
            loop {
                let new = next(old.into()) as $int;
                if !contended {
                    cell.store(new, std::sync::atomic::Ordering::Relaxed);
                } else if let Err(current) = cell.compare_exchange_weak(old, new, SeqCst, SeqCst) {
                    old = current;
                    continue;
                }
                break new != old;
            }
        }};
    }
    match size {
        2 => with!(AtomicU16, u16),
        4 => with!(AtomicU32, u32),
        _ => with!(AtomicU64, u64),
    }
}
