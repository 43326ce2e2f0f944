//! The parts of the tensor instructions, each of which gives one register of a whole warp.
//!
//! A register holds a tile of eight rows, with four lanes to a row. For the second factor of a
//! product, those rows are the matrix's columns.

use crate::lanes::{WARP, across};

/// A step of `mma`, for the even or the odd columns: each lane adds the product of its row of `a`
/// and its column of `b` to its sum. `terms` gives the `N` values that a lane's register holds.
#[inline(always)]
pub fn accumulate<const ODD: usize, const N: usize, R: Copy, T: Copy + Default>(
    (a, a_terms): (&[R; WARP], impl Fn(R, usize) -> T),
    (b, b_terms): (&[R; WARP], impl Fn(R, usize) -> T),
    mut sums: [T; WARP],
    multiply_add: impl Fn(T, T, T) -> T,
) -> [T; WARP] {
    for term in 0..N {
        let a = across(|lane| a_terms(a[lane], term));
        let b = across(|lane| b_terms(b[lane], term));
        for holder in 0..4 {
            let rows = across(|lane| a[lane / 4 * 4 + holder]);
            let columns = across(|lane| b[(lane % 4 * 2 + ODD) * 4 + holder]);
            sums = across(|lane| multiply_add(rows[lane], columns[lane], sums[lane]));
        }
    }
    sums
}

/// The tile whose rows are held whole by the eight lanes from `first`, one word in each of `words`.
#[inline(always)]
pub fn spread_rows(words: [&[u32; WARP]; 4], first: usize) -> [u32; WARP] {
    let (first, mut tile) = (first / 8 % 4 * 8, [0; WARP]);
    for (row, lanes) in tile.as_chunks_mut().0.iter_mut().enumerate() {
        let holder = first + row;
        *lanes = [
            words[0][holder],
            words[1][holder],
            words[2][holder],
            words[3][holder],
        ];
    }
    tile
}

/// Transposes a tile of 16-bit values.
#[inline(always)]
pub fn transpose(tile: &[u32; WARP]) -> [u32; WARP] {
    let at = |row: usize, column: usize| tile[row * 4 + column / 2] >> (column % 2 * 16) & 0xffff;
    across(|lane| at(lane % 4 * 2, lane / 4) | at(lane % 4 * 2 + 1, lane / 4) << 16)
}
