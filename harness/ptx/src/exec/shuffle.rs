//! Moves values between the lanes of a warp.

use super::warp::Exchange;
use crate::alu::{Versions, versions};
use crate::code::Shuffle;
use crate::lanes::{self, Bits, Mask, WARP};
use crate::registers::Register;

/// Shuffles in warps that have nobody to wait for. The operands must be 32 bits wide: the values,
/// the lanes that are asked for, and the clamps.
pub type ShuffleFn = unsafe fn(Shuffle, &[Register; 3], Mask, &mut Exchange);

pub fn shuffler() -> Versions<ShuffleFn> {
    versions!(<AVX2> fn(mode: Shuffle, operands: &[Register; 3], lanes: Mask, out: &mut Exchange) -> () {
        // SAFETY: the caller's promise, and `AVX2` is true to its name.
        unsafe { shuffle::<AVX2>(mode, operands, lanes, out) }
    })
}

#[inline(always)]
unsafe fn shuffle<const AVX2: bool>(
    mode: Shuffle,
    &[values, sources, clamps]: &[Register; 3],
    lanes: Mask,
    out: &mut Exchange,
) {
    let (received, flags) = (out.received.as_chunks_mut().0, out.flags.as_chunks_mut().0);
    // SAFETY: see `ShuffleFn`.
    unsafe {
        let same_route = sources.is_uniform::<u32>() && clamps.is_uniform::<u32>();
        let mut route = Route::new(mode, sources.warp(0), clamps.warp(0));
        for (warp, present) in lanes::warps(lanes) {
            if !same_route {
                route = Route::new(mode, sources.warp(warp), clamps.warp(warp));
            }
            let (values, received, flags) =
                (values.warp(warp), &mut received[warp], &mut flags[warp]);
            if present == u32::MAX {
                permute::<AVX2>(values, &route.sources, received);
                *flags = route.in_range;
            } else {
                route.carry(values, present, received, flags);
            }
        }
    }
}

/// Which lane each lane of a shuffle reads.
pub struct Route {
    sources: [u32; WARP],
    in_range: [u32; WARP],
}

impl Route {
    #[inline(always)]
    pub fn new(mode: Shuffle, operands: &[u32; WARP], clamps: &[u32; WARP]) -> Self {
        // A loop for each mode, so that each is vectorised.
        match mode {
            Shuffle::Up => Self::by(Shuffle::Up, operands, clamps),
            Shuffle::Down => Self::by(Shuffle::Down, operands, clamps),
            Shuffle::Butterfly => Self::by(Shuffle::Butterfly, operands, clamps),
            Shuffle::Index => Self::by(Shuffle::Index, operands, clamps),
        }
    }

    #[inline(always)]
    fn by(mode: Shuffle, operands: &[u32; WARP], clamps: &[u32; WARP]) -> Self {
        let (mut sources, mut in_range) = ([0; WARP], [0; WARP]);
        for lane in 0..WARP {
            let (own, operand) = (lane as i32, operands[lane] as i32 & 31);
            let (clamp, segment) = (clamps[lane] as i32 & 31, clamps[lane] as i32 >> 8 & 31);
            let bound = own & segment | clamp & !segment;
            let wanted = match mode {
                Shuffle::Up => own - operand,
                Shuffle::Down => own + operand,
                Shuffle::Butterfly => own ^ operand,
                Shuffle::Index => own & segment | operand & !segment,
            };
            let valid = match mode {
                Shuffle::Up => wanted >= bound,
                _ => wanted <= bound,
            };
            sources[lane] = if valid { wanted } else { own } as u32;
            in_range[lane] = valid.into();
        }
        Self { sources, in_range }
    }

    /// What an absent lane holds is undefined: it reads as zero.
    pub fn carry(
        &self,
        values: &[u32; WARP],
        present: u32,
        received: &mut [u32],
        flags: &mut [u32],
    ) {
        for lane in Bits(present) {
            let source = self.sources[lane] as usize % WARP;
            received[lane] = values[source] * (present >> source & 1);
            flags[lane] = self.in_range[lane];
        }
    }
}

/// # Safety
///
/// If `AVX2`, the processor must have it.
#[inline(always)]
unsafe fn permute<const AVX2: bool>(
    values: &[u32; WARP],
    sources: &[u32; WARP],
    out: &mut [u32; WARP],
) {
    #[cfg(target_arch = "x86_64")]
    if AVX2 {
        use std::arch::x86_64::*;
        use std::mem::transmute;
        // SAFETY: the caller has checked for AVX2, and each array is four vectors long.
        unsafe {
            let [a, b, c, d] = transmute::<[u32; WARP], [__m256; 4]>(*values);
            let mut vectors = transmute::<[u32; WARP], [__m256i; 4]>(*sources);
            for vector in &mut vectors {
                // A source's low three bits choose within a vector, and the next two among them.
                let within = *vector;
                let odd = _mm256_castsi256_ps(_mm256_slli_epi32(within, 28));
                let upper = _mm256_castsi256_ps(_mm256_slli_epi32(within, 27));
                let (a, b) = (
                    _mm256_permutevar8x32_ps(a, within),
                    _mm256_permutevar8x32_ps(b, within),
                );
                let (c, d) = (
                    _mm256_permutevar8x32_ps(c, within),
                    _mm256_permutevar8x32_ps(d, within),
                );
                let (low, high) = (_mm256_blendv_ps(a, b, odd), _mm256_blendv_ps(c, d, odd));
                *vector = _mm256_castps_si256(_mm256_blendv_ps(low, high, upper));
            }
            *out = transmute::<[__m256i; 4], [u32; WARP]>(vectors);
        }
        return;
    }
    *out = sources.map(|source| values[source as usize % WARP]);
}
