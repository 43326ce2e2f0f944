//! The integer instructions that Rust has no operator for.

/// A mask of the lowest `count` bits, for any count.
#[inline(always)]
pub fn low(count: u32) -> u64 {
    !u64::MAX.unbounded_shl(count)
}

/// `bfe`, on a value that has been extended to 64 bits.
pub fn extract_signed(value: i64, position: u32, length: u32) -> i64 {
    let spare = 64 - (length & 0xff).min(64);
    let field = value.unbounded_shr(position & 0xff);
    field.unbounded_shl(spare).unbounded_shr(spare)
}

/// `bfi`
#[inline(always)]
pub fn insert(field: u64, base: u64, position: u32, length: u32) -> u64 {
    let mask = low(length & 0xff).unbounded_shl(position & 0xff);
    base & !mask | field.unbounded_shl(position & 0xff) & mask
}

/// `prmt`: each nibble of the selector picks a byte of `b:a`, or that byte's sign.
#[inline(always)]
pub fn permute(a: u32, b: u32, selector: u32) -> u32 {
    let pick = |place: u32| {
        let nibble = selector >> (4 * place);
        let byte = (if nibble & 4 == 0 { a } else { b }) >> (nibble % 4 * 8);
        let sign = ((byte << 24) as i32 >> 31) as u32;
        ((if nibble & 8 == 0 { byte } else { sign }) & 0xff) << (8 * place)
    };
    pick(0) | pick(1) | pick(2) | pick(3)
}

/// `lop3`: any function of three inputs, given by its truth table.
#[inline(always)]
pub fn look_up(a: u32, b: u32, c: u32, table: u32) -> u32 {
    let row = |row: u32| (table >> row & 1).wrapping_neg();
    let choose = |bit: u32, unset: u32, set: u32| unset & !bit | set & bit;
    let by_c = |first: u32| choose(c, row(first), row(first + 1));
    choose(a, choose(b, by_c(0), by_c(2)), choose(b, by_c(4), by_c(6)))
}

/// `fns`: the position of the `offset`th set bit, counting up or down from `base`.
pub fn find_nth(mask: u32, base: u32, offset: i32) -> u32 {
    let is_set = |position: &u32| mask.unbounded_shr(*position) & 1 == 1;
    let skip = offset.unsigned_abs().saturating_sub(1) as usize;
    let found = match offset {
        0 => Some(base).filter(is_set),
        1.. => (base..32).filter(is_set).nth(skip),
        _ => (0..=base.min(31)).rev().filter(is_set).nth(skip),
    };
    found.unwrap_or(u32::MAX)
}

/// Divides 32-bit integers, for which no processor has a vector instruction. The quotient of two
/// doubles that hold them is never rounded across an integer.
#[inline(always)]
pub fn quotient(a: f64, b: f64) -> u32 {
    /// Adding this leaves an integer in the lowest bits.
    const SHIFT: f64 = (3_u64 << 51) as f64;
    let quotient = ((a / b).trunc() + SHIFT).to_bits() as u32;
    if b == 0.0 { u32::MAX } else { quotient }
}
