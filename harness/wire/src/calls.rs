//! The names of the driver's documented calls.

/// One call a line: every symbol that CUDA 13.0's `cuda.h` declares for it.
const SYMBOLS: &str = include_str!("../driver-calls.txt");

/// Every name that [`Calls::Named`](crate::Calls::Named) may hold.
pub fn driver_calls() -> impl Iterator<Item = &'static str> {
    SYMBOLS
        .lines()
        .filter_map(|line| line.split([' ', '_']).next())
}
