//! Finds line ends. Where lines are short, a call of memchr would cost more than its search.

use std::ops::Range;

use memchr::{memchr_iter, memchr2, memrchr2};

const WORD: usize = size_of::<u128>();

/// The line that holds `at`, without its ending.
#[inline(always)]
pub fn around(text: &[u8], at: usize) -> Range<usize> {
    let (before, after) = text.split_at(at);
    let start = match before.last_chunk().map(ends) {
        Some(ends @ 1..) => at - ends.leading_zeros() as usize / 8,
        _ => memrchr2(b'\n', b'\r', before).map_or(0, |end| end + 1),
    };
    let rest = match after.first_chunk().map(ends) {
        Some(ends @ 1..) => ends.trailing_zeros() as usize / 8,
        _ => memchr2(b'\n', b'\r', after).unwrap_or(after.len()),
    };
    start..at + rest
}

/// How many line feeds there are.
#[inline(always)]
pub fn count(text: &[u8]) -> u64 {
    match text.len() {
        ..WORD => text.iter().map(|&byte| u64::from(byte == b'\n')).sum(),
        _ => memchr_iter(b'\n', text).count() as u64,
    }
}

/// The top bit of each byte that ends a line.
#[inline(always)]
fn ends(bytes: &[u8; WORD]) -> u128 {
    const ONES: u128 = u128::MAX / 0xff;
    const LOW: u128 = ONES * 0x7f;
    let other_than = |end: u8| {
        let difference = u128::from_le_bytes(*bytes) ^ (ONES * u128::from(end));
        ((difference & LOW) + LOW) | difference
    };
    !((other_than(b'\n') & other_than(b'\r')) | LOW)
}
