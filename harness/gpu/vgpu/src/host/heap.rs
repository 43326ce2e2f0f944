//! The library's own heap.
//!
//! Large blocks, such as a kernel's registers, are in shared mappings. Small ones are private,
//! because a forked child still reads them and must not see its parent's later changes.

use std::alloc::{GlobalAlloc, Layout, System};
use std::ptr;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

use dlmalloc::Dlmalloc;
use shakedown_cuda::{Lock, Result};

use super::{Mapping, page_size};

const LARGE: usize = 16 << 10;

static FORKED: AtomicBool = AtomicBool::new(false);

#[global_allocator]
static HEAP: Heap = Heap {
    small: Mutex::new(Dlmalloc::new_with_allocator(Segments(Mapping::stack))),
    large: Mutex::new(Dlmalloc::new_with_allocator(Segments(Mapping::shared))),
};

/// From now on, a forked child leaves the heap alone: part of it is its parent's, and its locks
/// may be held by threads that the child does not have.
pub fn watch_forks() {
    extern "C" fn in_child() {
        FORKED.store(true, Ordering::Relaxed);
    }
    // SAFETY: the handler only sets a flag.
    unsafe { libc::pthread_atfork(None, None, Some(in_child)) };
}

pub fn is_forked_child() -> bool {
    FORKED.load(Ordering::Relaxed)
}

struct Heap {
    small: Mutex<Dlmalloc<Segments>>,
    large: Mutex<Dlmalloc<Segments>>,
}

impl Heap {
    fn part(&self, layout: Layout) -> &Mutex<Dlmalloc<Segments>> {
        if layout.size() < LARGE {
            &self.small
        } else {
            &self.large
        }
    }
}

// SAFETY: a block goes back to the part that it came from, since its size picks the part.
unsafe impl GlobalAlloc for Heap {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: both allocators have this function's contract.
        unsafe {
            if is_forked_child() {
                return System.alloc(layout);
            }
            self.part(layout)
                .locked()
                .malloc(layout.size(), layout.align())
        }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        if !is_forked_child() {
            // SAFETY: the caller passes a live block with its layout.
            unsafe {
                self.part(layout)
                    .locked()
                    .free(block, layout.size(), layout.align())
            }
        }
    }
}

/// Hands out mappings, and never takes them back.
struct Segments(fn(u64) -> Result<Mapping>);

// SAFETY: each segment is fresh, zeroed memory of the size that is returned.
unsafe impl dlmalloc::Allocator for Segments {
    fn alloc(&self, size: usize) -> (*mut u8, usize, u32) {
        let size = size.next_multiple_of(1 << 20);
        self.0(size as u64).map_or((ptr::null_mut(), 0, 0), |segment| (segment.leak(), size, 0))
    }

    fn remap(&self, _: *mut u8, _: usize, _: usize, _: bool) -> *mut u8 {
        ptr::null_mut()
    }

    fn free_part(&self, _: *mut u8, _: usize, _: usize) -> bool {
        false
    }

    fn free(&self, _: *mut u8, _: usize) -> bool {
        false
    }

    fn can_release_part(&self, _: u32) -> bool {
        false
    }

    fn allocates_zeros(&self) -> bool {
        true
    }

    fn page_size(&self) -> usize {
        page_size() as usize
    }
}
