//! Where each order stops a racer that fills the cache.

use shakedown_faults::Order;
use shakedown_tracer::sys;

use super::board::{Board, key};
use super::forecast::Expected;
use crate::calls::{Call, Location, Operation, State};
use crate::inject::space::Store;

#[derive(Clone, Copy, PartialEq)]
pub enum Stop {
    Before,
    Midway,
    After,
}

/// The stop of a call that takes a file from `length` to a greater one.
pub fn in_a_write(order: Order, call: &Call<'_>, length: u64, size: Option<u64>) -> Option<Stop> {
    // With no size to go by, the first write counts.
    let (stop, byte) = match (order, size.unwrap_or(0)) {
        (Order::Together, size) => (Stop::Midway, size.saturating_sub(1)),
        (Order::Behind, size) => (Stop::Midway, size / 2),
        (Order::FarBehind, size) => (Stop::After, size.saturating_sub(1)),
    };
    (length..end_of(call, length))
        .contains(&byte)
        .then_some(stop)
}

/// How long the call leaves a file of this length, at least.
pub fn end_of(call: &Call<'_>, length: u64) -> u64 {
    match (sys::Truncate::of(call), Store::of(call)) {
        (Some(truncate), _) => *truncate.length,
        (None, Some(store)) => store.offset.unwrap_or(length).saturating_add(store.length),
        (None, None) => 0,
    }
}

/// Whether the call puts a folder, a link or a finished file in place.
pub fn places(call: &Call<'_>, file: &Location) -> bool {
    match call.operation() {
        Some(Operation::Rename | Operation::Link) => true,
        Some(Operation::Create) => matches!(file.state, State::Absent),
        _ => false,
    }
}

/// The stop of a call that may make the name `file`.
pub fn at_a_name(
    order: Order,
    call: &Call<'_>,
    file: &Location,
    expected: Option<&Expected>,
    board: &Board,
) -> Option<Stop> {
    let flags = call.open_flags();
    let opens_anew = flags & libc::O_CREAT != 0 && matches!(file.state, State::Absent);
    // A file that will have contents is stopped in a write.
    let is_marker = opens_anew && expected.is_none_or(|it| it.size == Some(0));
    if order != Order::Together {
        let appears = expected.is_some() && (places(call, file) || is_marker);
        return appears.then_some(Stop::After);
    }
    let entry = |file: &Location| board.files.get(&key(&file.path));
    let claims = match call.targets() {
        // A draft that two have written must get its name before the other can finish it.
        [draft, _] => entry(draft).is_none_or(|it| it.named_by.len() < 2),
        _ => {
            places(call, file)
                || opens_anew && flags & libc::O_EXCL != 0
                || is_marker && entry(file).is_some_and(|it| it.was_sought)
        }
    };
    claims.then_some(Stop::Before)
}
