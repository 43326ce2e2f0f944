//! The inner loops of loads and stores, within one region.
//!
//! Each address is checked. A warp at consecutive addresses, or failing that a run of eight lanes,
//! shares one check and one copy.

use std::ptr;

use crate::Region;
use crate::alu::{Versions, versions};
use crate::code::Transfer;
use crate::lanes::{self, Bits, Mask, WARP};
use crate::registers::{File, Lane, Reg, Register};

const RUN: usize = 8;
/// With more active lanes than this, it is quicker to gather for the whole warp.
const DENSE: u32 = 16;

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
    fn progression<const N: usize>(&self, addresses: &[u64; N], step: u64) -> Option<*mut P> {
        let (first, stride) = (addresses[0], step * Self::SIZE);
        if addresses[N - 1] != first.wrapping_add((N as u64 - 1) * stride)
            || !is_progression::<N, AVX2>(addresses, stride)
        {
            return None;
        }
        self.check(first, if step == 0 { 1 } else { N })
    }
}

#[inline(always)]
fn is_progression<const N: usize, const AVX2: bool>(values: &[u64; N], stride: u64) -> bool {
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
            let differences = std::hint::black_box(differences);
            return _mm256_testz_si256(differences, differences) == 1;
        }
    }
    values.is_sorted_by(|a, b| b.wrapping_sub(*a) == stride)
}

/// Other threads may write the same memory, as on a GPU; each value is read whole.
#[inline(always)]
unsafe fn read<E: Element, const N: usize, P>(pointer: *mut P) -> [E; N] {
    // SAFETY: the pointer has been checked, and a `P` is `N` elements.
    unsafe { std::mem::transmute_copy(&pointer.read_volatile()) }
}

/// Loads for neighbouring lanes, if their addresses are consecutive or all the same.
#[inline(always)]
unsafe fn load_together<E: Element, P, const N: usize, const AVX2: bool>(
    bounds: &Bounds<P, AVX2>,
    addresses: &[u64; N],
    out: &mut [E::Lane; N],
) -> bool {
    // SAFETY: the pointers have been checked, and a `P` is one element.
    unsafe {
        if let Some(pointer) = bounds.progression(addresses, 1) {
            let values = ptr::read(pointer.cast::<[E; N]>());
            (0..N).for_each(|lane| out[lane] = values[lane].widen());
        } else if let Some(pointer) = bounds.progression(addresses, 0) {
            *out = [read::<E, 1, P>(pointer)[0].widen(); N];
        } else {
            return false;
        }
    }
    true
}

#[inline(always)]
unsafe fn store_together<E: Element, P, const N: usize, const AVX2: bool>(
    bounds: &Bounds<P, AVX2>,
    addresses: &[u64; N],
    values: &[E::Lane; N],
) -> bool {
    let Some(pointer) = bounds.progression(addresses, 1) else {
        return false;
    };
    // SAFETY: the pointer has been checked, and a `P` is one element.
    unsafe {
        ptr::write(
            pointer.cast(),
            std::array::from_fn::<E, N, _>(|lane| E::narrow(values[lane])),
        )
    };
    true
}

/// Whether a warp's addresses look as if they come in runs.
#[inline(always)]
fn has_runs<P>(addresses: &[u64; WARP]) -> bool {
    addresses[2].wrapping_sub(addresses[1]) <= size_of::<P>() as u64
}

#[inline(always)]
unsafe fn load<E: Element, const N: usize, P, const AVX2: bool>(
    job: &Move<'_>,
    region: &Region,
) -> Mask {
    let bounds = Bounds::<P, AVX2>::of(job, region);
    // SAFETY: see `MoveFn`. Every pointer into the region has passed `bounds`.
    unsafe {
        if job.keep == 0 && job.addresses.is_uniform() {
            let Some(pointer) = bounds.check(job.addresses.lane(0), 1) else {
                return job.lanes;
            };
            for (part, value) in read::<E, N, P>(pointer).into_iter().enumerate() {
                let register = job.value(part);
                register.vary(0)[0] = [value.widen(); WARP];
                register.set_uniform(true);
            }
            return 0;
        }
        let outputs: [_; N] = std::array::from_fn(|part| job.value(part).vary::<E::Lane>(job.keep));
        let mut missed = 0;
        for (warp, mut rest) in lanes::warps(job.lanes) {
            let addresses = job.addresses.warp::<u64>(warp);
            // Idle lanes may load too, if their addresses are good and their registers free.
            let all_free = job.keep == 0 || lanes::in_warp(job.keep, warp) == 0;
            if N == 1 && all_free && has_runs::<P>(addresses) {
                let out = &mut outputs[0][warp];
                if load_together::<E, P, WARP, AVX2>(&bounds, addresses, out) {
                    continue;
                }
                for run in 0..WARP / RUN {
                    let (addresses, out) = (
                        &addresses.as_chunks().0[run],
                        &mut out.as_chunks_mut().0[run],
                    );
                    if !load_together::<E, P, RUN, AVX2>(&bounds, addresses, out) {
                        break;
                    }
                    rest &= !(0xff << (run * RUN));
                }
            }
            let mut fetch = |lane: usize, pointer| {
                let values = read::<E, N, P>(pointer);
                (0..N).for_each(|part| outputs[part][warp][lane] = values[part].widen());
            };
            if all_free && rest.count_ones() > DENSE && bounds.admit(addresses) {
                (0..WARP).for_each(|lane| fetch(lane, bounds.pointer(addresses[lane])));
            } else {
                missed |= each_lane(&bounds, addresses, warp, rest, fetch);
            }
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
        for (warp, mut rest) in lanes::warps(job.lanes) {
            let addresses = job.addresses.warp::<u64>(warp);
            let inputs: [_; N] = std::array::from_fn(|part| job.value(part).warp::<E::Lane>(warp));
            if N == 1 && has_runs::<P>(addresses) {
                if rest == u32::MAX
                    && store_together::<E, P, WARP, AVX2>(&bounds, addresses, inputs[0])
                {
                    continue;
                }
                for run in 0..WARP / RUN {
                    let (addresses, values) =
                        (&addresses.as_chunks().0[run], &inputs[0].as_chunks().0[run]);
                    let bits = 0xff << (run * RUN);
                    if rest & bits == bits
                        && store_together::<E, P, RUN, AVX2>(&bounds, addresses, values)
                    {
                        rest &= !bits;
                    }
                }
            }
            missed |= each_lane(&bounds, addresses, warp, rest, |lane, pointer| {
                let values = inputs.map(|input| E::narrow(input[lane]));
                pointer.write_volatile(std::mem::transmute_copy(&values));
            });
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
