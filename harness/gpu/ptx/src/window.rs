//! Where the other state spaces appear among generic addresses.

use crate::{RESERVED, Space};

pub const SIZE: u64 = 1 << 32;

// Every second slot is left empty, so that an overrun of one window is not taken for the next.
pub const SHARED: u64 = RESERVED.start + SIZE;
pub const LOCAL: u64 = RESERVED.start + 3 * SIZE;
pub const PARAMETERS: u64 = RESERVED.start + 5 * SIZE;
/// The counters behind cooperative groups' grid barrier.
pub const GRID_WORKSPACE: u64 = RESERVED.start + 7 * SIZE;
const FUNCTIONS: u64 = RESERVED.start + 9 * SIZE;

/// A pointer to a member function uses its lowest bit as a flag, so addresses must be even.
const FUNCTION_SPACING: u64 = 16;

pub fn base(space: Space) -> u64 {
    match space {
        Space::Global => 0,
        Space::Shared => SHARED,
        Space::Local => LOCAL,
        Space::Parameter => PARAMETERS,
    }
}

pub fn space_of(generic: u64) -> Space {
    match generic & !(SIZE - 1) {
        SHARED => Space::Shared,
        LOCAL => Space::Local,
        PARAMETERS => Space::Parameter,
        _ => Space::Global,
    }
}

pub fn function_address(function: usize) -> u64 {
    FUNCTIONS + function as u64 * FUNCTION_SPACING
}

pub fn function_at(address: u64) -> Option<usize> {
    let offset = address.checked_sub(FUNCTIONS)?;
    let aligned = offset.is_multiple_of(FUNCTION_SPACING);
    aligned.then_some((offset / FUNCTION_SPACING) as usize)
}
