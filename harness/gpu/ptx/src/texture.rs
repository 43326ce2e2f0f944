//! Textures over linear memory.

/// What a kernel finds in global memory, aligned to 16, at the address that is a texture object.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Texture {
    pub texels: u32,
    /// 1, 2 or 4.
    pub channels: u32,
    /// 1, 2 or 4.
    pub channel_bytes: u32,
    pub conversion: Conversion,
    /// Where the first texel is.
    pub address: u64,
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
