//! Directed rounding, without touching the processor's rounding mode.
//!
//! Each operation takes the nearest result, finds on which side of it the exact one lies, and
//! moves by one unit in the last place if the mode asks for that.

use std::cmp::Ordering;

use super::float;

/// Rounding modes, as the constant operand that the operations take.
pub const NEAREST: u32 = 0;
pub const ZERO: u32 = 1;
pub const DOWN: u32 = 2;
pub const UP: u32 = 3;

/// What to add to the nearest result's bits. `excess` has the sign of exact minus nearest.
#[inline(always)]
fn step(negative: bool, excess: f64, mode: u32) -> i32 {
    let (above, below) = (excess > 0.0, excess < 0.0);
    let (larger, smaller) = if negative {
        (below, above)
    } else {
        (above, below)
    };
    let outward = mode == if negative { DOWN } else { UP };
    i32::from(larger & outward) - i32::from(smaller & !outward & (mode != NEAREST))
}

#[inline(always)]
pub fn adjust_single(nearest: f32, excess: f64, mode: u32) -> f32 {
    let step = step(nearest.is_sign_negative(), excess, mode);
    f32::from_bits(nearest.to_bits().wrapping_add_signed(step))
}

pub fn adjust_double(nearest: f64, excess: f64, mode: u32) -> f64 {
    let step = step(nearest.is_sign_negative(), excess, mode);
    f64::from_bits(nearest.to_bits().wrapping_add_signed(step.into()))
}

/// Also rounds a quotient or root of singles: if the double is inexact, it equals no single.
#[inline(always)]
pub fn narrow(value: f64, mode: u32) -> f32 {
    adjust_single(value as f32, value - f64::from(value as f32), mode)
}

pub fn to_half(value: f64, fraction_bits: u32, mode: u32) -> u32 {
    let nearest = float::to_half(value, fraction_bits);
    let excess = value - float::from_half(nearest, fraction_bits);
    nearest.wrapping_add_signed(step(nearest >> 15 == 1, excess, mode))
}

/// An exact zero sum is negative when rounding down, unless both terms are positive.
#[inline(always)]
fn zero_sum(product: f64, addend: f64, mode: u32) -> f64 {
    if mode == DOWN {
        -(-product - addend)
    } else {
        product + addend
    }
}

/// For the directed modes only.
#[inline(always)]
pub fn fma_single(a: f32, b: f32, c: f32, mode: u32) -> f32 {
    let (product, c) = (f64::from(a) * f64::from(b), f64::from(c));
    let sum = zero_sum(product, c, mode);
    // Knuth's two-sum: `sum + error` is exact.
    let c_part = sum - product;
    let error = (product - (sum - c_part)) + (c - c_part);
    adjust_single(sum as f32, (sum - f64::from(sum as f32)) + error, mode)
}

pub fn fma_double(a: f64, b: f64, c: f64, mode: u32) -> f64 {
    let nearest = a.mul_add(b, c);
    if !(a.is_finite() && b.is_finite() && c.is_finite()) {
        return nearest;
    }
    if nearest.is_infinite() {
        return adjust_double(nearest, -nearest, mode);
    }
    match sign_of_sum(&[(a, b), (c, 1.0), (nearest, -1.0)]) {
        0.0 if nearest == 0.0 => zero_sum(a * b, c, mode),
        excess => adjust_double(nearest, excess, mode),
    }
}

pub fn divide_double(a: f64, b: f64, mode: u32) -> f64 {
    let nearest = a / b;
    let excess = if !a.is_finite() || !b.is_finite() || b == 0.0 {
        0.0
    } else if nearest.is_infinite() {
        -nearest
    } else {
        sign_of_sum(&[(a, 1.0), (-nearest, b)]) * b
    };
    adjust_double(nearest, excess, mode)
}

pub fn sqrt_double(a: f64, mode: u32) -> f64 {
    let nearest = a.sqrt();
    if !nearest.is_finite() {
        return nearest;
    }
    adjust_double(nearest, sign_of_sum(&[(a, 1.0), (-nearest, nearest)]), mode)
}

/// The exact sign of a sum of products of finite numbers, by fixed-point arithmetic.
fn sign_of_sum(products: &[(f64, f64)]) -> f64 {
    /// Two exponents of up to 2,046, two significands and some carries.
    const LIMBS: usize = (2 * 2046 + 2 * 53) / 64 + 3;
    let split = |value: f64| {
        let (exponent, fraction) = (
            value.to_bits() >> 52 & 0x7ff,
            value.to_bits() & ((1 << 52) - 1),
        );
        let significand = fraction | u64::from(exponent != 0) << 52;
        (u128::from(significand), exponent.max(1) as usize)
    };
    let mut totals = [[0_u64; LIMBS]; 2];
    for &(a, b) in products {
        let ((a_digits, a_exponent), (b_digits, b_exponent)) = (split(a), split(b));
        let (mut rest, shift) = (a_digits * b_digits, a_exponent + b_exponent);
        let total = &mut totals[usize::from(a.is_sign_negative() != b.is_sign_negative())];
        let (mut limb, mut carry) = (shift / 64, 0_u128);
        while rest != 0 || carry != 0 {
            carry += u128::from(total[limb]) + (u128::from(rest as u64) << (shift % 64));
            total[limb] = carry as u64;
            (rest, carry, limb) = (rest >> 64, carry >> 64, limb + 1);
        }
    }
    match totals[0].iter().rev().cmp(totals[1].iter().rev()) {
        Ordering::Less => -1.0,
        Ordering::Equal => 0.0,
        Ordering::Greater => 1.0,
    }
}
