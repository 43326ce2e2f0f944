//! The 16-bit floats by way of singles, rounding to nearest, written so that they vectorise.

/// What a half's exponent lacks of a single's, in a single's place for it.
const REBIAS: u32 = (127 - 15) << 23;
/// The smallest normal half, as a single.
const MIN_NORMAL: u32 = REBIAS + (1 << 23);
const NAN: u32 = 0x7fff;

/// The value of the half in the lower 16 bits.
#[inline(always)]
pub fn widen(half: u32) -> f32 {
    const EXPONENT: u32 = 0x1f << 23;
    let shifted = (half & 0x7fff) << 13;
    let subnormal = f32::from_bits(shifted | MIN_NORMAL) - f32::from_bits(MIN_NORMAL);
    let normal = shifted + REBIAS + if shifted >= EXPONENT { REBIAS } else { 0 };
    let magnitude = if shifted & EXPONENT == 0 {
        subnormal.to_bits()
    } else {
        normal
    };
    f32::from_bits(magnitude | (half & 0x8000) << 16)
}

#[inline(always)]
pub fn narrow(value: f32) -> u32 {
    let bits = value.abs().to_bits();
    // The last place of 0.5 is that of the subnormal halves, so the addition does the rounding.
    let subnormal = (value.abs() + 0.5).to_bits() & 0x7ff;
    let normal = round_off(bits.wrapping_sub(REBIAS), 13).min(0x7c00);
    let magnitude = if bits < MIN_NORMAL { subnormal } else { normal };
    let signed = magnitude | value.to_bits() >> 31 << 15;
    if value.is_nan() { NAN } else { signed }
}

#[inline(always)]
pub fn widen_brain(half: u32) -> f32 {
    f32::from_bits(half << 16)
}

#[inline(always)]
pub fn narrow_brain(value: f32) -> u32 {
    let rounded = round_off(value.to_bits(), 16);
    if value.is_nan() { NAN } else { rounded }
}

/// Drops `count` bits, with ties going to even.
#[inline(always)]
fn round_off(bits: u32, count: u32) -> u32 {
    bits.wrapping_add((1 << (count - 1)) - 1 + (bits >> count & 1)) >> count
}

/// `a * b + c` for the values of halves, whose product is exact. An inexact sum is given an odd
/// last bit, so that rounding it to a half is as good as rounding once.
#[inline(always)]
pub fn fma(a: f32, b: f32, c: f32) -> f32 {
    let product = a * b;
    let sum = product + c;
    let c_part = sum - product;
    let error = (product - (sum - c_part)) + (c - c_part);
    let inward = (error.to_bits() ^ sum.to_bits()) >> 31;
    let odd = f32::from_bits(sum.to_bits().wrapping_sub(inward) | 1);
    if error.abs() > 0.0 { odd } else { sum }
}
