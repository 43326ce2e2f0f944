//! Which lane each lane of a shuffle reads.

use crate::code::Shuffle;
use crate::lanes::{self, WARP, across};

pub struct Routes {
    /// A lane that asks for one out of range reads itself.
    sources: [u32; WARP],
    pub in_range: [u32; WARP],
}

impl Routes {
    #[inline(always)]
    pub fn new(mode: Shuffle, operands: &[u32; WARP], clamps: &[u32; WARP]) -> Self {
        // Each mode gets a loop of its own, which vectorises.
        match mode {
            Shuffle::Up => Self::by(operands, clamps, |own, n, _| own - n, |it, end| it >= end),
            Shuffle::Down => Self::by(operands, clamps, |own, n, _| own + n, |it, end| it <= end),
            Shuffle::Butterfly => {
                Self::by(operands, clamps, |own, n, _| own ^ n, |it, end| it <= end)
            }
            Shuffle::Index => {
                let within = |own, n, segment: i32| own & segment | n & !segment;
                Self::by(operands, clamps, within, |it, end| it <= end)
            }
        }
    }

    #[inline(always)]
    fn by(
        operands: &[u32; WARP],
        clamps: &[u32; WARP],
        wanted: impl Fn(i32, i32, i32) -> i32,
        reaches: impl Fn(i32, i32) -> bool,
    ) -> Self {
        const LANES: [i32; WARP] = {
            let (mut numbers, mut lane) = ([0; WARP], 0);
            while lane < WARP {
                (numbers[lane], lane) = (lane as i32, lane + 1);
            }
            numbers
        };
        let (mut sources, mut in_range) = ([0; WARP], [0; WARP]);
        for lane in 0..WARP {
            let (own, operand) = (LANES[lane], operands[lane] as i32 & 31);
            let (clamp, segment) = (clamps[lane] as i32 & 31, clamps[lane] as i32 >> 8 & 31);
            let wanted = wanted(own, operand, segment);
            let reaches = reaches(wanted, own & segment | clamp & !segment);
            sources[lane] = (if reaches { wanted } else { own }) as u32;
            in_range[lane] = reaches.into();
        }
        Self { sources, in_range }
    }

    /// What an absent lane holds is undefined, and here it reads as zero.
    ///
    /// # Safety
    ///
    /// If `AVX2`, the processor must have it.
    #[inline(always)]
    pub unsafe fn deliver<const AVX2: bool>(
        &self,
        values: &[u32; WARP],
        present: u32,
    ) -> [u32; WARP] {
        let mut values = *values;
        if present != u32::MAX {
            lanes::blend(&mut values, &[0; WARP], !present);
        }
        #[cfg(target_arch = "x86_64")]
        if AVX2 {
            use std::arch::x86_64::*;
            use std::mem::transmute;
            // SAFETY: the caller has checked for AVX2, and a warp is four vectors.
            unsafe {
                let [a, b, c, d] = transmute::<[u32; WARP], [__m256; 4]>(values);
                let mut vectors = transmute::<[u32; WARP], [__m256i; 4]>(self.sources);
                for vector in &mut vectors {
                    // A source's low three bits choose within a vector, and the next two among them.
                    let sources = *vector;
                    let odd = _mm256_castsi256_ps(_mm256_slli_epi32::<28>(sources));
                    let upper = _mm256_castsi256_ps(_mm256_slli_epi32::<27>(sources));
                    let low = _mm256_blendv_ps(
                        _mm256_permutevar8x32_ps(a, sources),
                        _mm256_permutevar8x32_ps(b, sources),
                        odd,
                    );
                    let high = _mm256_blendv_ps(
                        _mm256_permutevar8x32_ps(c, sources),
                        _mm256_permutevar8x32_ps(d, sources),
                        odd,
                    );
                    *vector = _mm256_castps_si256(_mm256_blendv_ps(low, high, upper));
                }
                return transmute::<[__m256i; 4], [u32; WARP]>(vectors);
            }
        }
        across(|lane| values[self.sources[lane] as usize % WARP])
    }
}
