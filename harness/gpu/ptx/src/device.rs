//! What a kernel needs from whoever launches it.

use std::ops::Range;

/// Generic addresses that stand for shared, local and parameter memory and for functions.
/// No [`Region`] may lie here, and no host pointer does.
pub const RESERVED: Range<u64> = 0x8000_0000_0000..0x8010_0000_0000;

/// One allocation: `length` bytes that kernels see at `address` and the host has at `host`.
#[derive(Clone, Copy, Debug)]
pub struct Region {
    pub address: u64,
    pub length: u64,
    pub host: *mut u8,
    pub writable: bool,
}

/// The memory and services behind a launch. Called from several threads at once.
///
/// # Safety
///
/// A region that [`Device::region`] has returned must stay valid until the launch returns, because
/// workers cache it. Its `host` and `address` must be equal modulo 16.
pub unsafe trait Device: Sync {
    /// The allocation that holds `address`.
    fn region(&self, address: u64) -> Option<Region>;

    /// The formatted output of one `printf`.
    fn print(&self, text: &[u8]);

    /// The kernel's `malloc`: an address aligned to 16, or `None` when the heap is full.
    fn malloc(&self, _size: u64) -> Option<u64> {
        None
    }

    /// The kernel's `free`, never of null. Returns whether `address` came from [`Device::malloc`].
    fn free(&self, _address: u64) -> bool {
        false
    }

    /// Hears of a launch's first integer division by zero. The kernel goes on, as it does on a card.
    fn divided_by_zero(&self, _division: crate::Trap) {}

    /// Polled now and then: `true` ends the launch with [`TrapKind::Cancelled`].
    ///
    /// [`TrapKind::Cancelled`]: crate::TrapKind::Cancelled
    fn cancelled(&self) -> bool {
        false
    }
}

/// The arguments of one launch.
#[derive(Clone, Copy)]
pub struct Launch<'a> {
    pub grid: [u32; 3],
    /// At most 1,024 threads.
    pub block: [u32; 3],
    pub dynamic_shared: u32,
    /// Laid out as [`Kernel::parameters`](crate::Kernel::parameters) says.
    pub parameters: &'a [u8],
    /// Lets the whole grid synchronise.
    pub cooperative: bool,
    pub device: &'a dyn Device,
}
