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
pub fn permute(a: u32, b: u32, selector: u32) -> u32 {
    let bytes = (u64::from(b) << 32 | u64::from(a)).to_le_bytes();
    u32::from_le_bytes(std::array::from_fn(|place| {
        let nibble = selector >> (4 * place);
        let byte = bytes[nibble as usize & 7];
        if nibble & 8 == 0 {
            byte
        } else {
            (byte as i8 >> 7) as u8
        }
    }))
}

/// `lop3`: any function of three inputs, given by its truth table.
pub fn look_up(a: u32, b: u32, c: u32, table: u32) -> u32 {
    let term = |row: u32| {
        let literal = |value: u32, bit| if row & bit == 0 { !value } else { value };
        literal(a, 4) & literal(b, 2) & literal(c, 1)
    };
    let rows = (0..8).filter(|row| table >> row & 1 == 1);
    rows.fold(0, |all, row| all | term(row))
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
