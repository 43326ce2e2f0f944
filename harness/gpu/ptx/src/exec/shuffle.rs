//! Which lane each lane of a shuffle reads.

use crate::code::Shuffle;

/// Returns the lane that `lane` reads, or `None` if the one that it asks for is out of range.
pub fn source(mode: Shuffle, lane: usize, operand: u32, clamp: u32) -> Option<usize> {
    let (own, operand) = (lane as i32, operand as i32 & 31);
    let (clamp, segment) = (clamp as i32 & 31, clamp as i32 >> 8 & 31);
    let bound = own & segment | clamp & !segment;
    let wanted = match mode {
        Shuffle::Up => own - operand,
        Shuffle::Down => own + operand,
        Shuffle::Butterfly => own ^ operand,
        Shuffle::Index => own & segment | operand & !segment,
    };
    let is_in_range = match mode {
        Shuffle::Up => wanted >= bound,
        _ => wanted <= bound,
    };
    is_in_range.then_some(wanted as usize)
}
