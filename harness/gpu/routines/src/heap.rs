//! A heap that `RLIMIT_DATA` does not count.
//!
//! A card does its arithmetic in its own memory. So a routine's buffers must not be what a limit
//! on the program refuses, which would abort it.

use std::alloc::{GlobalAlloc, Layout};
use std::ptr;

use libc::{MAP_ANONYMOUS, MAP_GROWSDOWN, MAP_PRIVATE, MAP_STACK, PROT_READ, PROT_WRITE};
use shakedown_cuda::{Lock, SegmentHeap, Segments};

/// A block of this size has a mapping of its own, so that it can go back to the system.
const LARGE: usize = 16 << 20;

#[global_allocator]
// SAFETY: each mapping is new.
static HEAP: Heap = Heap(unsafe { Segments::heap(map_stack) });

struct Heap(SegmentHeap);

// SAFETY: dlmalloc has this trait's contract, and no type here is aligned to more than a page.
unsafe impl GlobalAlloc for Heap {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        if layout.size() >= LARGE {
            return map_stack(layout.size() as u64).unwrap_or(ptr::null_mut());
        }
        // SAFETY: the caller passes a valid layout.
        unsafe { self.0.locked().malloc(layout.size(), layout.align()) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the caller passes a live block with its layout.
        unsafe {
            match layout.size() {
                LARGE.. => _ = libc::munmap(block.cast(), layout.size()),
                _ => self.0.locked().free(block, layout.size(), layout.align()),
            }
        }
    }
}

/// The limit leaves out mappings that are marked as stacks.
fn map_stack(size: u64) -> Option<*mut u8> {
    let (access, flags) = (
        PROT_READ | PROT_WRITE,
        MAP_PRIVATE | MAP_ANONYMOUS | MAP_GROWSDOWN | MAP_STACK,
    );
    // SAFETY: the kernel picks a free place.
    let start = unsafe { libc::mmap(ptr::null_mut(), size as usize, access, flags, -1, 0) };
    (start != libc::MAP_FAILED).then_some(start.cast())
}
