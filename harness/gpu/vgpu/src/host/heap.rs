//! The library's own heap.
//!
//! Large blocks, such as a kernel's registers, are in shared mappings. Small ones are private,
//! because a forked child still reads them and must not see its parent's later changes.

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicBool, Ordering};

use shakedown_cuda::{Lock, SegmentHeap, Segments};

use super::Mapping;

const LARGE: usize = 16 << 10;

static FORKED: AtomicBool = AtomicBool::new(false);

#[global_allocator]
// SAFETY: each mapping is new.
static HEAP: Heap = unsafe {
    Heap {
        small: Segments::heap(|size| Mapping::stack(size).ok().map(Mapping::leak)),
        large: Segments::heap(|size| Mapping::shared(size).ok().map(Mapping::leak)),
    }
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
    small: SegmentHeap,
    large: SegmentHeap,
}

impl Heap {
    fn part(&self, layout: Layout) -> &SegmentHeap {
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
