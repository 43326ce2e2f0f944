//! Textures over linear and pitched memory.

use crate::alu::half;

/// What a kernel finds in global memory, aligned to 16, at the address that is a texture object.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Texture {
    /// 1, 2 or 4.
    pub channels: u32,
    /// 1, 2 or 4.
    pub channel_bytes: u32,
    pub conversion: Conversion,
    /// The bytes from one row to the next.
    pub pitch: u32,
    /// Where the first texel is.
    pub address: u64,
    /// The width and the height, in texels.
    pub size: [u32; 2],
    pub sampler: Sampler,
}

/// How coordinates choose among the texels. A fetch by index does without.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Sampler {
    pub modes: [AddressMode; 2],
    /// 1 if the coordinates run from 0 to 1, and otherwise 0.
    pub normalised: u32,
    /// 1 to blend the four nearest texels, and otherwise 0.
    pub filters: u32,
    pub border: [f32; 4],
}

/// What lies beyond a texture's edge.
#[repr(u32)]
#[derive(Clone, Copy)]
pub enum AddressMode {
    Wrap,
    Clamp,
    Mirror,
    Border,
}

/// How a channel becomes the 32 bits that a kernel gets.
#[repr(u32)]
#[derive(Clone, Copy)]
pub enum Conversion {
    ZeroExtend,
    SignExtend,
    /// The result is a float from 0 to 1.
    NormaliseUnsigned,
    /// The result is a float from -1 to 1.
    NormaliseSigned,
    WidenHalf,
}

/// `raw` is a channel of 8, 16 or 32 bits, and `how` is a [`Conversion`].
#[inline(always)]
pub fn converted(raw: u32, bits: u32, how: u32) -> u32 {
    let spare = 32_u32.wrapping_sub(bits) % 32;
    let (signed, most) = ((raw << spare) as i32 >> spare, u32::MAX >> spare);
    let unsigned = raw & most;
    let is = |conversion: Conversion| how == conversion as u32;
    if is(Conversion::SignExtend) {
        signed as u32
    } else if is(Conversion::NormaliseUnsigned) {
        (unsigned as f32 / most as f32).to_bits()
    } else if is(Conversion::NormaliseSigned) {
        (signed as f32 / (most / 2) as f32).max(-1.0).to_bits()
    } else if is(Conversion::WidenHalf) {
        half::widen(unsigned).to_bits()
    } else {
        unsigned
    }
}
