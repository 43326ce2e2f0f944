//! Heaps in mappings of a library's own choice, which the program's limits need not count.

use std::ptr;
use std::sync::Mutex;

use dlmalloc::Dlmalloc;

/// Hands out what its function maps, and never takes that back.
pub struct Segments(fn(u64) -> Option<*mut u8>);

impl Segments {
    /// # Safety
    ///
    /// `map` must return fresh, zeroed pages of the size that it is given.
    pub const unsafe fn heap(map: fn(u64) -> Option<*mut u8>) -> SegmentHeap {
        Mutex::new(Dlmalloc::new_with_allocator(Self(map)))
    }
}

pub type SegmentHeap = Mutex<Dlmalloc<Segments>>;

// SAFETY: each segment is fresh, zeroed memory of the size that is returned.
unsafe impl dlmalloc::Allocator for Segments {
    fn alloc(&self, size: usize) -> (*mut u8, usize, u32) {
        let size = size.next_multiple_of(1 << 20);
        self.0(size as u64).map_or((ptr::null_mut(), 0, 0), |segment| (segment, size, 0))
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
