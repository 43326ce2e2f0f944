//! How a library has the virtual driver run host code in place of a kernel.
//!
//! The library launches an ordinary kernel whose one parameter is a [`Routine`]. So streams,
//! graphs and faults treat the work as any launch, and only the executor differs.

use std::ffi::c_void;
use std::mem::MaybeUninit;

#[repr(C)]
#[derive(Clone, Copy)]
pub struct Routine {
    pub mark: [u8; 16],
    pub entry: unsafe extern "C" fn(routine: &Routine, reach: &Reach),
    /// Only `entry` knows what these mean.
    pub arguments: [MaybeUninit<u64>; 125],
}

impl Routine {
    pub const MARK: [u8; 16] = *b"\xd1shakedown\0host\xf7";

    /// The routine that a launch's parameters hold, if they hold one.
    pub fn of(parameters: &[u8]) -> Option<Self> {
        let is_one = parameters.len() == size_of::<Self>() && parameters.starts_with(&Self::MARK);
        // SAFETY: only a routine has the mark, and the length is that of one.
        is_one.then(|| unsafe { parameters.as_ptr().cast::<Self>().read_unaligned() })
    }
}

/// The driver's way into the memory that a kernel could reach.
#[repr(C)]
pub struct Reach {
    pub state: *mut c_void,
    /// Returns where the host has these bytes until the routine returns. After null, the launch
    /// has failed and the routine must return.
    pub locate: unsafe extern "C" fn(state: *mut c_void, bytes: &Bytes) -> *mut u8,
}

/// Consecutive elements, which must lie in one allocation.
#[repr(C)]
pub struct Bytes {
    pub address: u64,
    pub length: u64,
    /// The address must be a multiple of this.
    pub alignment: u32,
    pub write: bool,
}
