//! The inner loops of loads and stores, within one region.
//!
//! Each address is checked. A warp at consecutive addresses shares one check and one copy.

use std::hint::black_box;
use std::mem::MaybeUninit;
use std::ptr;

use super::gather::{Element, Wide, gather, read};
use crate::Region;
use crate::alu::{Versions, versions};
use crate::code::Transfer;
use crate::lanes::{self, Bits, Mask, WARP};
use crate::registers::{File, Reg, Register};

/// With no more active lanes than this, it is quicker to take them one by one.
const SPARSE: u32 = 10;

pub struct Move<'a> {
    pub file: &'a File,
    /// A 64-bit register, and what makes generic addresses of it.
    pub addresses: Register,
    pub bias: u64,
    /// At least as many as the transfer has. A load's are distinct from `addresses` and from each other.
    pub values: &'a [Reg],
    pub lanes: Mask,
    /// The lanes that a load must not write.
    pub keep: Mask,
}

impl Move<'_> {
    #[inline(always)]
    pub fn value(&self, part: usize) -> Register {
        self.file.get(self.values[part])
    }

    /// Leaves the lanes that a first attempt missed.
    #[inline(always)]
    pub fn narrow_to(&mut self, missed: Mask) {
        self.keep |= self.lanes & !missed;
        self.lanes = missed;
    }
}

/// Returns the lanes that are misaligned or outside the region, which it leaves alone.
/// The region must be valid, and the registers of the classes that the transfer implies.
pub type MoveFn = unsafe fn(&Move<'_>, &Region) -> Mask;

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
        versions!(<AVX2> fn(job: &Move<'_>, region: &Region) -> Mask {
            // SAFETY: the caller's promise; and the packet is as large as its elements.
            unsafe { $function::<$element, $count, $packet, AVX2>(job, region) }
        })
    };
}

pub fn loader(transfer: &Transfer) -> Versions<MoveFn> {
    for_shape!(transfer, load)
}

pub fn storer(transfer: &Transfer) -> Versions<MoveFn> {
    for_shape!(transfer, store)
}

/// Turns addresses into pointers to a `P`.
struct Bounds<P, const AVX2: bool> {
    host: *mut P,
    to_offset: u64,
    length: u64,
}

impl<P, const AVX2: bool> Bounds<P, AVX2> {
    const SIZE: u64 = size_of::<P>() as u64;

    #[inline(always)]
    fn of(job: &Move<'_>, region: &Region) -> Self {
        Self {
            host: region.host.cast(),
            to_offset: job.bias.wrapping_sub(region.address),
            length: region.length,
        }
    }

    #[inline(always)]
    fn pointer(&self, address: u64) -> *mut P {
        self.host
            .wrapping_byte_add(address.wrapping_add(self.to_offset) as usize)
    }

    /// The pointer, if it is aligned and has room for `count` packets.
    #[inline(always)]
    fn check(&self, address: u64, count: usize) -> Option<*mut P> {
        let limit = self.length.saturating_sub(count as u64 * Self::SIZE - 1);
        let pointer = self.pointer(address);
        let aligned = pointer.addr().is_multiple_of(size_of::<P>());
        (address.wrapping_add(self.to_offset) < limit && aligned).then_some(pointer)
    }

    /// Checks a whole warp without branching.
    #[inline(always)]
    fn admit(&self, addresses: &[u64; WARP]) -> bool {
        let last = self.length.wrapping_sub(Self::SIZE);
        let (mut offsets, mut room) = (self.host.addr() as u64 % Self::SIZE, 0);
        for address in addresses {
            let offset = address.wrapping_add(self.to_offset);
            offsets |= offset;
            room |= last.wrapping_sub(offset);
        }
        ((offsets | room) as i64) >= 0 && offsets.is_multiple_of(Self::SIZE)
    }

    /// The start of addresses that are `step` packets apart: 1, or 0.
    #[inline(always)]
    fn progression(&self, addresses: &[u64; WARP], step: u64) -> Option<*mut P> {
        let (first, stride) = (addresses[0], step * Self::SIZE);
        if addresses[WARP - 1] != first.wrapping_add((WARP as u64 - 1) * stride)
            || !is_progression::<AVX2>(addresses, stride)
        {
            return None;
        }
        self.check(first, if step == 0 { 1 } else { WARP })
    }
}

#[inline(always)]
fn is_progression<const AVX2: bool>(values: &[u64; WARP], stride: u64) -> bool {
    #[cfg(target_arch = "x86_64")]
    if AVX2 {
        use std::arch::x86_64::*;
        // SAFETY: only the versions for AVX2 get here, and each chunk is one vector long.
        unsafe {
            let (first, stride) = (_mm256_set1_epi64x(values[0] as i64), stride as i64);
            let mut expected =
                _mm256_add_epi64(first, _mm256_setr_epi64x(0, stride, 2 * stride, 3 * stride));
            let mut differences = _mm256_setzero_si256();
            for chunk in values.as_chunks::<4>().0 {
                let difference =
                    _mm256_xor_si256(_mm256_loadu_si256(chunk.as_ptr().cast()), expected);
                differences = _mm256_or_si256(differences, difference);
                expected = _mm256_add_epi64(expected, _mm256_set1_epi64x(4 * stride));
            }
            // Left to itself, the compiler would compare each vector and then shuffle the results.
            let differences = black_box(differences);
            return _mm256_testz_si256(differences, differences) == 1;
        }
    }
    values.is_sorted_by(|a, b| b.wrapping_sub(*a) == stride)
}

/// Loads for a whole warp, if its addresses are consecutive or all the same.
#[inline(always)]
unsafe fn load_together<E: Element, P, const AVX2: bool>(
    bounds: &Bounds<P, AVX2>,
    addresses: &[u64; WARP],
    out: &mut [E::Lane; WARP],
) -> bool {
    // SAFETY: the pointers have been checked, and a `P` is one element.
    unsafe {
        if let Some(pointer) = bounds.progression(addresses, 1) {
            let values = ptr::read(pointer.cast::<[E; WARP]>());
            (0..WARP).for_each(|lane| out[lane] = values[lane].widen());
        } else if let Some(pointer) = bounds.progression(addresses, 0) {
            *out = [read::<E, 1, P>(pointer)[0].widen(); WARP];
        } else {
            return false;
        }
    }
    true
}

#[inline(always)]
unsafe fn store_together<E: Element, P, const AVX2: bool>(
    bounds: &Bounds<P, AVX2>,
    addresses: &[u64; WARP],
    values: &[E::Lane; WARP],
) -> bool {
    let Some(pointer) = bounds.progression(addresses, 1) else {
        return false;
    };
    // SAFETY: the pointer has been checked, and a `P` is one element.
    unsafe {
        ptr::write(
            pointer.cast(),
            std::array::from_fn::<E, WARP, _>(|lane| E::narrow(values[lane])),
        )
    };
    true
}

#[inline(always)]
unsafe fn load<E: Element, const N: usize, P, const AVX2: bool>(
    job: &Move<'_>,
    region: &Region,
) -> Mask {
    let bounds = Bounds::<P, AVX2>::of(job, region);
    // SAFETY: see `MoveFn`. Every pointer into the region has passed `bounds`.
    unsafe {
        if job.addresses.is_uniform() {
            let Some(pointer) = bounds.check(job.addresses.lane(0), 1) else {
                return job.lanes;
            };
            for (part, value) in read::<E, N, P>(pointer).into_iter().enumerate() {
                let (register, values) = (job.value(part), [value.widen(); WARP]);
                let out = register.vary(job.keep);
                if job.keep == 0 {
                    out[0] = values;
                    register.set_uniform(true);
                } else {
                    for (warp, bits) in lanes::warps(job.lanes) {
                        lanes::blend(&mut out[warp], &values, bits);
                    }
                }
            }
            return 0;
        }
        let mut outputs: [_; N] =
            std::array::from_fn(|part| job.value(part).vary::<E::Lane>(job.keep));
        let mut missed = 0;
        for (warp, bits) in lanes::warps(job.lanes) {
            let addresses = job.addresses.warp::<u64>(warp);
            let out = outputs.each_mut().map(|warps| &mut warps[warp]);
            // Idle lanes may load too, if their addresses are good and their registers free.
            let all_free = job.keep == 0 || lanes::in_warp(job.keep, warp) == 0;
            if N == 1 && all_free && load_together::<E, P, AVX2>(&bounds, addresses, out[0]) {
                continue;
            }
            if bits.count_ones() > SPARSE {
                // An idle lane's address may be anything, so it takes a running lane's.
                let (mut filled, mut addresses) = (MaybeUninit::uninit(), addresses);
                if bits != u32::MAX {
                    let filled = filled.write([addresses[bits.trailing_zeros() as usize]; WARP]);
                    lanes::blend(filled, addresses, bits);
                    addresses = filled;
                }
                if bounds.admit(addresses) {
                    let base = bounds.pointer(0);
                    if all_free {
                        gather::<E, N, P, AVX2>(base, addresses, out);
                    } else {
                        let mut loaded = [[E::Lane::default(); WARP]; N];
                        gather::<E, N, P, AVX2>(base, addresses, loaded.each_mut());
                        (0..N).for_each(|part| lanes::blend(out[part], &loaded[part], bits));
                    }
                    continue;
                }
            }
            missed |= each_lane(&bounds, addresses, warp, bits, |lane, pointer| {
                let values = read::<E, N, P>(pointer);
                (0..N).for_each(|part| out[part][lane] = values[part].widen());
            });
        }
        missed
    }
}

#[inline(always)]
unsafe fn store<E: Element, const N: usize, P, const AVX2: bool>(
    job: &Move<'_>,
    region: &Region,
) -> Mask {
    let (bounds, mut missed) = (Bounds::<P, AVX2>::of(job, region), 0);
    // SAFETY: see `MoveFn`. Every pointer into the region has passed `bounds`.
    unsafe {
        for (warp, bits) in lanes::warps(job.lanes) {
            let addresses = job.addresses.warp::<u64>(warp);
            let inputs: [_; N] = std::array::from_fn(|part| job.value(part).warp::<E::Lane>(warp));
            if N == 1
                && bits == u32::MAX
                && store_together::<E, P, AVX2>(&bounds, addresses, inputs[0])
            {
                continue;
            }
            let write = |lane: usize, pointer: *mut P| {
                let values = inputs.map(|input| E::narrow(input[lane]));
                pointer.write_volatile(std::mem::transmute_copy(&values));
            };
            if bits == u32::MAX && bounds.admit(addresses) {
                let addresses = black_box(addresses);
                (0..WARP).for_each(|lane| write(lane, bounds.pointer(addresses[lane])));
            } else {
                missed |= each_lane(&bounds, addresses, warp, bits, write);
            }
        }
    }
    missed
}

/// Visits those of a warp's lanes whose addresses are good, and returns the others.
#[inline(always)]
fn each_lane<P, const AVX2: bool>(
    bounds: &Bounds<P, AVX2>,
    addresses: &[u64; WARP],
    warp: usize,
    lanes: u32,
    mut visit: impl FnMut(usize, *mut P),
) -> Mask {
    let mut missed = 0;
    for lane in Bits(lanes) {
        if let Some(pointer) = bounds.check(addresses[lane], 1) {
            visit(lane, pointer);
        } else {
            std::hint::cold_path();
            missed |= 1 << lane;
        }
    }
    if missed == 0 {
        0
    } else {
        lanes::from_warp(missed, warp)
    }
}
