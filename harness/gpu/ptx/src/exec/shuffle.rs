//! Which lane each lane of a shuffle reads.

use crate::code::Shuffle;
use crate::lanes::{WARP, across};

pub struct Routes {
    /// A lane that asks for one out of range reads itself.
    sources: [u32; WARP],
    pub in_range: [u32; WARP],
}

impl Routes {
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
    #[inline(always)]
    pub fn deliver(&self, values: &[u32; WARP], present: u32) -> [u32; WARP] {
        let source = |lane: usize| self.sources[lane] as usize % WARP;
        if present == u32::MAX {
            return across(|lane| values[source(lane)]);
        }
        across(|lane| values[source(lane)] * (present >> source(lane) & 1))
    }
}
