//! The inner loops of loads and stores, within one region.
//!
//! Each address is checked. Eight lanes at consecutive addresses share one check and one copy.

use std::ptr;

use crate::Region;
use crate::alu::{Versions, versions};
use crate::code::Transfer;
use crate::lanes::{self, Bits, Mask, WARP};
use crate::registers::{Lane, Register};

const RUN: usize = 8;

pub struct Move {
    pub region: Region,
    /// A 64-bit register, and what makes generic addresses of it.
    pub addresses: Register,
    pub bias: u64,
    /// As many as the transfer has. A load's are distinct from `addresses` and from each other.
    pub values: [Register; 4],
    pub lanes: Mask,
    /// The lanes that a load must not write.
    pub keep: Mask,
}

/// Returns the lanes that are misaligned or outside the region, which it leaves alone.
/// The region must be valid, and the registers of the classes that the transfer implies.
pub type MoveFn = unsafe fn(&Move) -> Mask;

macro_rules! for_shape {
    ($transfer:expr, $function:ident) => {
        match ($transfer.element, $transfer.count) {
            (1, _) => for_shape!($function, u8, 1, u8),
            (2, _) => for_shape!($function, u16, 1, u16),
            (4, 1) => for_shape!($function, u32, 1, u32),
            (4, 2) => for_shape!($function, u32, 2, u64),
            (4, _) => for_shape!($function, u32, 4, Wide),
            (_, 1) => for_shape!($function, u64, 1, u64),
            _ => for_shape!($function, u64, 2, Wide),
        }
    };
    ($function:ident, $element:ty, $count:literal, $packet:ty) => {
        versions!(<_AVX2> fn(job: &Move) -> Mask {
            // SAFETY: the caller's promise; and the packet is as large as its elements.
            unsafe { $function::<$element, $count, $packet>(job) }
        })
    };
}

pub fn loader(transfer: &Transfer) -> Versions<MoveFn> {
    for_shape!(transfer, load)
}

pub fn storer(transfer: &Transfer) -> Versions<MoveFn> {
    for_shape!(transfer, store)
}

/// Moves in one instruction: CUB's scans publish a flag and its value in one 16-byte store.
#[cfg(target_arch = "x86_64")]
type Wide = std::arch::x86_64::__m128i;
#[cfg(target_arch = "aarch64")]
type Wide = std::arch::aarch64::uint64x2_t;

/// A value in memory, and the lane that holds it.
trait Element: Copy {
    type Lane: Lane;
    fn widen(self) -> Self::Lane;
    fn narrow(lane: Self::Lane) -> Self;
}

macro_rules! elements {
    ($($element:ty => $lane:ty),+) => {$(
        impl Element for $element {
            type Lane = $lane;

            #[inline(always)]
            fn widen(self) -> $lane {
                self.into()
            }

            #[inline(always)]
            fn narrow(lane: $lane) -> Self {
                lane as Self
            }
        }
    )+};
}

elements!(u8 => u32, u16 => u32, u32 => u32, u64 => u64);

/// Turns addresses into pointers to a `P`.
struct Bounds<P> {
    host: *mut P,
    to_offset: u64,
    /// The offsets below these have room for one `P`, and for a run of them.
    one: u64,
    run: u64,
}

impl<P> Bounds<P> {
    const SIZE: u64 = size_of::<P>() as u64;

    #[inline(always)]
    fn of(job: &Move) -> Self {
        Self {
            host: job.region.host.cast(),
            to_offset: job.bias.wrapping_sub(job.region.address),
            one: job.region.length.saturating_sub(Self::SIZE - 1),
            run: job
                .region
                .length
                .saturating_sub(RUN as u64 * Self::SIZE - 1),
        }
    }

    #[inline(always)]
    fn check(&self, address: u64, limit: u64) -> Option<*mut P> {
        let offset = address.wrapping_add(self.to_offset);
        let pointer = self.host.wrapping_byte_add(offset as usize);
        (offset < limit && pointer.addr().is_multiple_of(size_of::<P>())).then_some(pointer)
    }

    /// The start of a run of addresses that are `STEP` packets apart.
    #[inline(always)]
    fn run<const STEP: u64>(&self, addresses: &[u64; RUN]) -> Option<*mut P> {
        let deviation = |lane: usize| {
            addresses[lane].wrapping_sub(lane as u64 * STEP * Self::SIZE) ^ addresses[0]
        };
        if deviation(RUN - 1) != 0 || (0..RUN).fold(0, |all, lane| all | deviation(lane)) != 0 {
            return None;
        }
        self.check(addresses[0], if STEP == 0 { self.one } else { self.run })
    }
}

/// Other threads may write the same memory, as on a GPU; each value is read whole.
#[inline(always)]
unsafe fn read<E: Element, const N: usize, P>(pointer: *mut P) -> [E; N] {
    // SAFETY: the pointer has been checked, and a `P` is `N` elements.
    unsafe { std::mem::transmute_copy(&pointer.read_volatile()) }
}

#[inline(always)]
unsafe fn load<E: Element, const N: usize, P>(job: &Move) -> Mask {
    let bounds = Bounds::<P>::of(job);
    // SAFETY: see `MoveFn`. Every pointer into the region comes from `bounds`.
    unsafe {
        if job.keep == 0 && job.addresses.is_uniform::<u64>() {
            let Some(pointer) = bounds.check(job.addresses.lane(0), bounds.one) else {
                return job.lanes;
            };
            for (value, register) in read::<E, N, P>(pointer).into_iter().zip(job.values) {
                register.vary(0)[0] = [value.widen(); WARP];
                register.set_uniform(true);
            }
            return 0;
        }
        let mut outputs: [_; N] =
            std::array::from_fn(|part| job.values[part].vary::<E::Lane>(job.keep));
        let mut missed = 0;
        for (warp, mut rest) in lanes::warps(job.lanes) {
            let (addresses, keep) = (
                job.addresses.warp::<u64>(warp),
                lanes::in_warp(job.keep, warp),
            );
            for (run, addresses) in addresses.as_chunks::<RUN>().0.iter().enumerate() {
                let bits = 0xff << (run * RUN);
                if N > 1 || keep & bits != 0 || rest & bits == 0 {
                    continue;
                }
                let out = &mut outputs[0][warp].as_chunks_mut::<RUN>().0[run];
                if let Some(pointer) = bounds.run::<1>(addresses) {
                    *out = ptr::read(pointer.cast::<[E; RUN]>()).map(E::widen);
                    rest &= !bits;
                } else if let Some(pointer) = bounds.run::<0>(addresses) {
                    *out = [read::<E, N, P>(pointer)[0].widen(); RUN];
                    rest &= !bits;
                }
            }
            let failed = each_lane(rest, |lane| {
                let values = read::<E, N, P>(bounds.check(addresses[lane], bounds.one)?);
                (0..N).for_each(|part| outputs[part][warp][lane] = values[part].widen());
                Some(())
            });
            if failed != 0 {
                missed |= lanes::from_warp(failed, warp);
            }
        }
        missed
    }
}

#[inline(always)]
unsafe fn store<E: Element, const N: usize, P>(job: &Move) -> Mask {
    let (bounds, mut missed) = (Bounds::<P>::of(job), 0);
    // SAFETY: see `MoveFn`. Every pointer into the region comes from `bounds`.
    unsafe {
        for (warp, mut rest) in lanes::warps(job.lanes) {
            let addresses = job.addresses.warp::<u64>(warp);
            let inputs: [_; N] = std::array::from_fn(|part| job.values[part].warp::<E::Lane>(warp));
            for (run, addresses) in addresses.as_chunks::<RUN>().0.iter().enumerate() {
                let bits = 0xff << (run * RUN);
                if N == 1
                    && rest & bits == bits
                    && let Some(pointer) = bounds.run::<1>(addresses)
                {
                    ptr::write(
                        pointer.cast(),
                        inputs[0].as_chunks::<RUN>().0[run].map(E::narrow),
                    );
                    rest &= !bits;
                }
            }
            let failed = each_lane(rest, |lane| {
                let values = inputs.map(|input| E::narrow(input[lane]));
                bounds
                    .check(addresses[lane], bounds.one)?
                    .write_volatile(std::mem::transmute_copy(&values));
                Some(())
            });
            if failed != 0 {
                missed |= lanes::from_warp(failed, warp);
            }
        }
    }
    missed
}

/// Returns the lanes for which `attempt` failed.
#[inline(always)]
fn each_lane(mut lanes: u32, mut attempt: impl FnMut(usize) -> Option<()>) -> u32 {
    if lanes == u32::MAX {
        let done = (0..WARP)
            .take_while(|&lane| attempt(lane).is_some())
            .count();
        lanes = lanes.unbounded_shl(done as u32);
    }
    let mut failed = 0;
    for lane in Bits(lanes) {
        if attempt(lane).is_none() {
            std::hint::cold_path();
            failed |= 1 << lane;
        }
    }
    failed
}
