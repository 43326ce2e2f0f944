//! Floating-point operations that differ from Rust's, written so that they vectorise.

/// Flushes a subnormal to zero.
#[inline(always)]
pub fn flush(value: f32) -> f32 {
    let bits = value.to_bits();
    f32::from_bits(if bits & 0x7f80_0000 == 0 {
        bits & 0x8000_0000
    } else {
        bits
    })
}

/// Truncates and saturates. NaN gives zero.
#[inline(always)]
pub fn single_to_i32(value: f32) -> i32 {
    const LIMIT: f32 = (1_u32 << 31) as f32;
    let in_range = value.abs() < LIMIT;
    // SAFETY: the value is finite and fits.
    let exact = unsafe { (if in_range { value } else { 0.0 }).to_int_unchecked::<i32>() };
    let above = if value >= LIMIT { i32::MAX } else { 0 };
    let below = if value <= -LIMIT { i32::MIN } else { 0 };
    exact | above | below
}

/// Truncates and saturates. NaN gives the lowest integer.
#[inline(always)]
pub fn double_to_i32(value: f64) -> i32 {
    let (min, max) = (f64::from(i32::MIN), f64::from(i32::MAX));
    let value = if value > min { value } else { min };
    // SAFETY: the value is finite and fits.
    unsafe { (if value < max { value } else { max }).to_int_unchecked() }
}

/// Two to a power, within the 2 ulp that `ex2.approx` promises.
#[inline(always)]
pub fn exp2(power: f32) -> f32 {
    /// Adding this rounds to an integer, and leaves it in the lowest bits.
    const SHIFT: f32 = (3 << 22) as f32;
    /// ln(2)^k / k!, from k = 7 down.
    const TAYLOR: [f32; 8] = [
        1.525_273_4e-5,
        1.540_353e-4,
        1.333_355_8e-3,
        9.618_129e-3,
        5.550_411e-2,
        2.402_265e-1,
        std::f32::consts::LN_2,
        1.0,
    ];
    let power = power.clamp(-160.0, 160.0);
    let shifted = power + SHIFT;
    let fraction = power - (shifted - SHIFT);
    let mut sum = 0.0_f32;
    for coefficient in TAYLOR {
        sum = sum.mul_add(fraction, coefficient);
    }
    // Two steps, because neither the largest nor the smallest scale is a normal number.
    let whole = shifted.to_bits().wrapping_sub(SHIFT.to_bits()) as i32;
    let scale = |exponent: i32| f32::from_bits((exponent.wrapping_add(127) << 23) as u32);
    sum * scale(whole >> 1) * scale(whole - (whole >> 1))
}

/// The 16-bit formats, by the number of their fraction bits.
pub const HALF: u32 = 10;
pub const BRAIN: u32 = 7;

/// The value of a 16-bit float.
pub fn from_half(bits: u32, fraction_bits: u32) -> f64 {
    let top = 0x7fff >> fraction_bits;
    let (exponent, fraction) = (
        bits >> fraction_bits & top,
        bits & ((1 << fraction_bits) - 1),
    );
    let unit = |exponent: u32| 2_f64.powi(exponent as i32 - (top / 2 + fraction_bits) as i32);
    let magnitude = match exponent {
        0 => f64::from(fraction) * unit(1),
        _ if exponent < top => f64::from(fraction | 1 << fraction_bits) * unit(exponent),
        _ if fraction == 0 => f64::INFINITY,
        _ => f64::NAN,
    };
    if bits & 0x8000 == 0 {
        magnitude
    } else {
        -magnitude
    }
}

/// The nearest 16-bit float.
pub fn to_half(value: f64, fraction_bits: u32) -> u32 {
    if value.is_nan() {
        return 0x7fff;
    }
    let top = 0x7fff >> fraction_bits;
    let exponent = (value.to_bits() >> 52 & 0x7ff) as i32 - 1023 + top / 2;
    let exponent = exponent.clamp(1, top);
    let units = value.abs() * 2_f64.powi(top / 2 + fraction_bits as i32 - exponent);
    // A fraction that rounds up carries into the exponent.
    let bits =
        (units.round_ties_even() as u32).saturating_add((exponent as u32 - 1) << fraction_bits);
    bits.min((top as u32) << fraction_bits) | u32::from(value.is_sign_negative()) << 15
}
