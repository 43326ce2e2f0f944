//! A heap that `RLIMIT_DATA` does not count.
//!
//! A card does its arithmetic in its own memory. So a routine's buffers must not be what a limit
//! on the program refuses, which would abort it.

use std::alloc::{GlobalAlloc, Layout};
use std::ptr;
use std::sync::Mutex;

use dlmalloc::Dlmalloc;
use libc::{MAP_ANONYMOUS, MAP_GROWSDOWN, MAP_PRIVATE, MAP_STACK, PROT_READ, PROT_WRITE};
use shakedown_cuda::Lock;

const SEGMENT: usize = 1 << 20;

#[global_allocator]
static HEAP: Heap = Heap(Mutex::new(Dlmalloc::new_with_allocator(Stacks)));

struct Heap(Mutex<Dlmalloc<Stacks>>);

// SAFETY: dlmalloc has this trait's contract.
unsafe impl GlobalAlloc for Heap {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller passes a valid layout.
        unsafe { self.0.locked().malloc(layout.size(), layout.align()) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the caller passes a live block with its layout.
        unsafe { self.0.locked().free(block, layout.size(), layout.align()) }
    }
}

/// Hands out mappings that are marked as stacks, and never takes them back.
struct Stacks;

// SAFETY: each segment is fresh, zeroed memory of the size that is returned.
unsafe impl dlmalloc::Allocator for Stacks {
    fn alloc(&self, size: usize) -> (*mut u8, usize, u32) {
        let size = size.next_multiple_of(SEGMENT);
        let flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_GROWSDOWN | MAP_STACK;
        // SAFETY: the kernel picks a free place.
        match unsafe { libc::mmap(ptr::null_mut(), size, PROT_READ | PROT_WRITE, flags, -1, 0) } {
            libc::MAP_FAILED => (ptr::null_mut(), 0, 0),
            start => (start.cast(), size, 0),
        }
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
        4096
    }
}
