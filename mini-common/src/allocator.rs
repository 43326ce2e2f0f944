//! Host allocation that ends in words, not in an abort.
//!
//! Large buffers come from [`filled`] and [`with_capacity`], whose errors name them. The global
//! allocator is the last resort for everything else.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::io::Write;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::remedy::MORE_MEMORY;
use crate::{Error, Result, Size, guarded};

/// `Vec::with_capacity(len)`, to hold `what`.
pub fn with_capacity<T>(what: &str, len: usize) -> Result<Vec<T>> {
    if !guarded() {
        return Ok(Vec::with_capacity(len));
    }
    let mut vec = Vec::new();
    CALLER_CHECKS.set(true);
    let reserved = vec.try_reserve_exact(len);
    CALLER_CHECKS.set(false);
    reserved.map(|()| vec).map_err(|_| {
        let size = Size(len.saturating_mul(size_of::<T>()) as u64);
        let message = format!("cannot allocate {size} for {what}: out of host memory");
        Error::new(message, MORE_MEMORY)
    })
}

/// `vec![value; len]`, to hold `what`.
pub fn filled<T: Clone>(what: &str, len: usize, value: T) -> Result<Vec<T>> {
    let mut vec = with_capacity(what, len)?;
    vec.resize(len, value);
    Ok(vec)
}

thread_local! {
    static CALLER_CHECKS: Cell<bool> = const { Cell::new(false) };
}

struct LastResort;

#[global_allocator]
static ALLOCATOR: LastResort = LastResort;

// SAFETY: every call goes to `System` unchanged, and nothing here unwinds or allocates.
unsafe impl GlobalAlloc for LastResort {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's contract is `System`'s.
        checked(unsafe { System.alloc(layout) }, layout.size())
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: as above.
        checked(unsafe { System.alloc_zeroed(layout) }, layout.size())
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: as above.
        checked(unsafe { System.realloc(block, layout, size) }, size)
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: as above.
        unsafe { System.dealloc(block, layout) }
    }
}

fn checked(block: *mut u8, size: usize) -> *mut u8 {
    if block.is_null() && guarded() && !CALLER_CHECKS.get() {
        exit_with(format_args!(
            "error: cannot allocate {}: out of host memory\n  help: {MORE_MEMORY}",
            Size(size as u64)
        ));
    }
    block
}

/// Prints a report and ends the process, with no allocation, destructor or exit handler.
/// Only the first thread to get here speaks.
pub fn exit_with(report: std::fmt::Arguments<'_>) -> ! {
    static EXITING: AtomicBool = AtomicBool::new(false);
    while EXITING.swap(true, Ordering::Relaxed) {
        std::thread::sleep(std::time::Duration::from_secs(1));
    }
    let mut line = std::io::Cursor::new([0; 1024]);
    // A report that is cut short is better than none.
    let _ = writeln!(line, "{report}");
    // SAFETY: the buffer holds `position` bytes, and `_exit` has no preconditions.
    unsafe {
        libc::write(2, line.get_ref().as_ptr().cast(), line.position() as usize);
        libc::_exit(1)
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_refused_allocation_is_an_error() {
        let error = super::filled("the mesh", 1 << 57, 0.0_f64).unwrap_err();
        insta::assert_snapshot!(error, @r"
        error: cannot allocate 1.0 EiB for the mesh: out of host memory
          help: ask for more memory (sbatch --mem, ulimit), or run a smaller problem
        ");
    }
}
