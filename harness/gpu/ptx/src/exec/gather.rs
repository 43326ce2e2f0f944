//! Reads a value for each lane of a warp, from wherever its address leads.
//!
//! Vectors are put together in registers. Writing lane by lane would stall the next operation, which
//! reads whole vectors.

use crate::lanes::{Blend, WARP};
use crate::registers::Lane;

/// Moves in one instruction: CUB's scans publish a flag and its value in one 16-byte store.
#[cfg(target_arch = "x86_64")]
pub type Wide = std::arch::x86_64::__m128i;
#[cfg(target_arch = "aarch64")]
pub type Wide = std::arch::aarch64::uint64x2_t;

/// A value in memory, and the lane that holds it.
pub trait Element: Copy {
    type Lane: Lane + Blend;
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

/// Other threads may write the same memory, as on a GPU; each value is read whole.
///
/// # Safety
///
/// The pointer is readable and aligned, and a `P` is `N` elements.
#[inline(always)]
pub unsafe fn read<E: Element, const N: usize, P>(pointer: *const P) -> [E; N] {
    // SAFETY: the caller's promise.
    unsafe { std::mem::transmute_copy(&pointer.read_volatile()) }
}

/// Part `n` of each lane's packet goes to `out[n]`.
///
/// # Safety
///
/// As for [`read`], at each offset from `host`. If `AVX2`, the processor must have it.
#[inline(always)]
pub unsafe fn gather<E: Element, const N: usize, P, const AVX2: bool>(
    host: *const P,
    offsets: &[u64; WARP],
    mut out: [&mut [E::Lane; WARP]; N],
) {
    // Reading them again is quicker than taking them out of the vectors in which they were checked.
    let offsets = std::hint::black_box(offsets);
    let pointer = |lane: usize| host.wrapping_byte_add(offsets[lane] as usize);
    #[cfg(target_arch = "x86_64")]
    if AVX2 {
        let width = 32 / size_of::<E::Lane>();
        for first in (0..WARP).step_by(width) {
            // SAFETY: the caller's promise, and each store is of `width` lanes.
            unsafe {
                let vectors = avx2::gather::<E, N, P>(|lane| pointer(first + lane));
                for part in 0..N {
                    let to = out[part][first..].as_mut_ptr();
                    std::arch::x86_64::_mm256_storeu_si256(to.cast(), vectors[part]);
                }
            }
        }
        return;
    }
    for lane in 0..WARP {
        // SAFETY: the caller's promise.
        let values = unsafe { read::<E, N, P>(pointer(lane)) };
        for (out, value) in out.iter_mut().zip(values) {
            out[lane] = value.widen();
        }
    }
}

#[cfg(target_arch = "x86_64")]
mod avx2 {
    use std::arch::x86_64::*;

    /// One vector of lanes for each of the `N` parts, and then padding.
    #[inline(always)]
    pub unsafe fn gather<E, const N: usize, P>(at: impl Fn(usize) -> *const P) -> [__m256i; 4] {
        macro_rules! vector {
            ($join:ident of $ty:ty: $($lane:expr),+) => {
                $join($(at($lane).cast::<$ty>().read_volatile() as _),+)
            };
        }
        // SAFETY: the caller's promise, and each read is as large as a `P`.
        unsafe {
            let single = match (size_of::<E>(), N) {
                (1, _) => vector!(_mm256_setr_epi32 of u8: 0, 1, 2, 3, 4, 5, 6, 7),
                (2, _) => {
                    _mm256_cvtepu16_epi32(vector!(_mm_setr_epi16 of u16: 0, 1, 2, 3, 4, 5, 6, 7))
                }
                (4, 1) => vector!(_mm256_setr_epi32 of u32: 0, 1, 2, 3, 4, 5, 6, 7),
                (4, 2) => {
                    let a = _mm256_castsi256_ps(vector!(_mm256_setr_epi64x of u64: 0, 1, 4, 5));
                    let b = _mm256_castsi256_ps(vector!(_mm256_setr_epi64x of u64: 2, 3, 6, 7));
                    let even = _mm256_castps_si256(_mm256_shuffle_ps::<0b10_00_10_00>(a, b));
                    let odd = _mm256_castps_si256(_mm256_shuffle_ps::<0b11_01_11_01>(a, b));
                    return [even, odd, even, odd];
                }
                (4, _) => {
                    let a = vector!(_mm256_setr_m128i of __m128i: 0, 4);
                    let b = vector!(_mm256_setr_m128i of __m128i: 1, 5);
                    let c = vector!(_mm256_setr_m128i of __m128i: 2, 6);
                    let d = vector!(_mm256_setr_m128i of __m128i: 3, 7);
                    let low = (_mm256_unpacklo_epi32(a, b), _mm256_unpacklo_epi32(c, d));
                    let high = (_mm256_unpackhi_epi32(a, b), _mm256_unpackhi_epi32(c, d));
                    return [
                        _mm256_unpacklo_epi64(low.0, low.1),
                        _mm256_unpackhi_epi64(low.0, low.1),
                        _mm256_unpacklo_epi64(high.0, high.1),
                        _mm256_unpackhi_epi64(high.0, high.1),
                    ];
                }
                (_, 1) => vector!(_mm256_setr_epi64x of u64: 0, 1, 2, 3),
                _ => {
                    let a = vector!(_mm256_setr_m128i of __m128i: 0, 2);
                    let b = vector!(_mm256_setr_m128i of __m128i: 1, 3);
                    let (even, odd) = (_mm256_unpacklo_epi64(a, b), _mm256_unpackhi_epi64(a, b));
                    return [even, odd, even, odd];
                }
            };
            [single; 4]
        }
    }
}
