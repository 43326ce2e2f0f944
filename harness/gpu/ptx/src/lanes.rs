//! Threads run in groups of four warps, so that the cost of a dispatch is shared by 128 lanes.

pub const WARP: usize = 32;
pub const WARPS: usize = 4;
pub const LANES: usize = WARP * WARPS;

/// One bit for each lane of a group.
pub type Mask = u128;

/// One warp's part of a mask.
#[inline(always)]
pub fn in_warp(mask: Mask, warp: usize) -> u32 {
    let half = if warp < 2 {
        mask as u64
    } else {
        (mask >> 64) as u64
    };
    (half >> (warp % 2 * WARP)) as u32
}

#[inline(always)]
pub fn from_warp(bits: u32, warp: usize) -> Mask {
    Mask::from(bits) << (warp * WARP)
}

#[inline(always)]
pub fn first(mask: Mask) -> usize {
    mask.trailing_zeros() as usize % LANES
}

/// The warps that have a lane in a mask, each with its part of the mask.
pub struct Warps {
    rest: Mask,
    next: usize,
}

#[inline(always)]
pub fn warps(mask: Mask) -> Warps {
    Warps {
        rest: mask,
        next: 0,
    }
}

impl Iterator for Warps {
    type Item = (usize, u32);

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        while self.rest != 0 {
            let (warp, bits) = (self.next, self.rest as u32);
            self.rest >>= WARP;
            self.next += 1;
            if bits != 0 {
                // SAFETY: after `WARPS` shifts nothing is left. Unlike a remainder, this lets the
                // compiler step its pointers from warp to warp.
                unsafe { std::hint::assert_unchecked(warp < WARPS) };
                return Some((warp, bits));
            }
        }
        None
    }
}

/// The positions of the set bits of one warp's mask.
pub struct Bits(pub u32);

impl Iterator for Bits {
    type Item = usize;

    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        if self.0 == 0 {
            return None;
        }
        let position = self.0.trailing_zeros() as usize;
        self.0 &= self.0 - 1;
        Some(position)
    }
}

#[inline(always)]
pub fn each(mask: Mask) -> impl Iterator<Item = usize> {
    warps(mask).flat_map(|(warp, bits)| Bits(bits).map(move |lane| warp * WARP + lane))
}

/// The lanes of a mask that pass a test.
#[inline(always)]
pub fn filter(mask: Mask, mut test: impl FnMut(usize) -> bool) -> Mask {
    warps(mask).fold(0, |all, (warp, bits)| {
        let passing = Bits(bits).fold(0, |passing, lane| {
            passing | u32::from(test(warp * WARP + lane)) << lane
        });
        all | from_warp(passing, warp)
    })
}

/// A value for each lane of a warp. Unlike `array::from_fn` it is always inlined, and so is compiled
/// for its caller's instruction set.
#[inline(always)]
pub fn across<T: Copy + Default>(value: impl Fn(usize) -> T) -> [T; WARP] {
    let (mut values, mut lane) = ([T::default(); WARP], 0);
    while lane < WARP {
        values[lane] = value(lane);
        lane += 1;
    }
    values
}

/// All ones for each set bit. By table, since the compiler would turn a comparison into masked
/// stores, which some processors take a dozen cycles over.
#[inline(always)]
pub fn spread(bits: u32) -> [i8; WARP] {
    static BYTES: [[i8; 8]; 256] = {
        let (mut table, mut at) = ([[0; 8]; 256], 0);
        while at < 256 * 8 {
            table[at / 8][at % 8] = -(((at / 8) >> (at % 8) & 1) as i8);
            at += 1;
        }
        table
    };
    let parts = bits.to_le_bytes().map(|byte| BYTES[usize::from(byte)]);
    std::array::from_fn(|lane| parts[lane / 8][lane % 8])
}

/// Copies the lanes whose bits are set.
#[inline(always)]
pub fn blend<T: Blend>(to: &mut [T; WARP], from: &[T; WARP], bits: u32) {
    let chosen = spread(bits);
    *to = across(|lane| from[lane].or_else(to[lane], chosen[lane]));
}

/// The bits that a lane holds.
pub trait Blend: Copy + Default {
    /// Itself where `chosen` is all ones, and `other` where that is zero.
    fn or_else(self, other: Self, chosen: i8) -> Self;
}

macro_rules! blends {
    ($($word:ty),+) => {$(
        impl Blend for $word {
            #[inline(always)]
            fn or_else(self, other: Self, chosen: i8) -> Self {
                self & chosen as Self | other & !(chosen as Self)
            }
        }
    )+};
}

blends!(u32, u64);
