//! Owned memory mappings.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::ops::Range;
use std::{mem, ptr};

use libc::{MAP_ANONYMOUS, MAP_GROWSDOWN, MAP_NORESERVE, MAP_PRIVATE, MAP_SHARED, MAP_STACK};
use libc::{PROT_NONE, PROT_READ, PROT_WRITE, c_int, c_void};
use shakedown_cuda::{Result, Status};

pub fn page_size() -> u64 {
    // SAFETY: it only reads a constant of the system.
    unsafe { libc::sysconf(libc::_SC_PAGESIZE) as u64 }
}

pub struct Mapping {
    start: u64,
    length: usize,
}

impl Mapping {
    /// Addresses with nothing behind them: touching one faults.
    pub fn reserve(length: u64) -> Result<Self> {
        Self::new(length, PROT_NONE, MAP_PRIVATE | MAP_NORESERVE)
    }

    /// Memory that counts as the program's own.
    pub fn private(length: u64) -> Result<Self> {
        Self::new(length, PROT_READ | PROT_WRITE, MAP_PRIVATE)
    }

    /// Memory that can have an [alias](Self::alias). The pages that are touched through this view
    /// count as resident.
    pub fn view(length: u64) -> Result<Self> {
        Self::new(length, PROT_READ | PROT_WRITE, MAP_SHARED)
    }

    /// Memory that no limit of the program's counts.
    pub fn shared(length: u64) -> Result<Self> {
        Self::view(length).map(Self::marked)
    }

    /// Like [`Mapping::shared`], for a range that stays mostly untouched.
    pub fn sparse(length: u64) -> Result<Self> {
        Self::new(length, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_NORESERVE).map(Self::marked)
    }

    /// The supervisor knows the device's memory by these two flags in `smaps`. The first also
    /// keeps a core dump from touching every page.
    fn marked(self) -> Self {
        for advice in [libc::MADV_DONTDUMP, libc::MADV_RANDOM] {
            // SAFETY: it changes no contents.
            unsafe { libc::madvise(self.start as *mut c_void, self.length, advice) };
        }
        self
    }

    /// Private memory that `RLIMIT_DATA` does not count.
    pub fn stack(length: u64) -> Result<Self> {
        Self::new(
            length,
            PROT_READ | PROT_WRITE,
            MAP_PRIVATE | MAP_GROWSDOWN | MAP_STACK,
        )
    }

    /// A second view of `pages`, which must lie in one shared mapping. It keeps showing the same
    /// memory whatever becomes of the first, as a card's pinned pages do.
    pub fn alias(pages: Range<u64>) -> Result<Self> {
        let length = (pages.end - pages.start) as usize;
        // SAFETY: with an old size of zero the original stays, and the copy goes to a free place.
        let start =
            unsafe { libc::mremap(pages.start as *mut c_void, 0, length, libc::MREMAP_MAYMOVE) };
        Self::adopt(start, length).map(Self::marked)
    }

    fn new(length: u64, protection: c_int, flags: c_int) -> Result<Self> {
        let (length, flags) = (length as usize, flags | MAP_ANONYMOUS);
        // SAFETY: the kernel picks a free place.
        let start = unsafe { libc::mmap(ptr::null_mut(), length, protection, flags, -1, 0) };
        Self::adopt(start, length)
    }

    fn adopt(start: *mut c_void, length: usize) -> Result<Self> {
        if start == libc::MAP_FAILED {
            return Err(Status::OUT_OF_MEMORY);
        }
        Ok(Self {
            start: start as u64,
            length,
        })
    }

    pub fn start(&self) -> u64 {
        self.start
    }

    pub fn leak(self) -> *mut u8 {
        mem::ManuallyDrop::new(self).start as *mut u8
    }

    /// Gives whole pages of a shared mapping back to the system. They read as zero afterwards.
    pub fn discard(&self, offsets: Range<u64>) {
        assert!(offsets.end <= self.length as u64);
        if !offsets.is_empty() {
            let start = (self.start + offsets.start) as *mut c_void;
            // SAFETY: the range is ours, and is reached through raw pointers only.
            unsafe {
                libc::madvise(
                    start,
                    (offsets.end - offsets.start) as usize,
                    libc::MADV_REMOVE,
                )
            };
        }
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        // SAFETY: the range is ours.
        unsafe { libc::munmap(self.start as *mut c_void, self.length) };
    }
}

/// How the program has mapped a range of its memory.
pub struct Protection {
    pub writable: bool,
    pub one_shared_mapping: bool,
}

impl Protection {
    /// `None` unless all of `range` can be read.
    pub fn of(range: Range<u64>) -> Option<Self> {
        let maps = BufReader::new(File::open("/proc/self/maps").ok()?);
        let (mut next, mut writable) = (range.start, true);
        for line in maps.split(b'\n') {
            let line = line.ok()?;
            let mut fields = line.split(|&byte| byte == b'-' || byte == b' ');
            let mut address = || u64::from_str_radix(str::from_utf8(fields.next()?).ok()?, 16).ok();
            let (start, end) = (address()?, address()?);
            if end <= next {
                continue;
            }
            let mode = line.split(|&byte| byte == b' ').nth(1)?;
            if start > next || !mode.contains(&b'r') {
                return None;
            }
            writable &= mode.contains(&b'w');
            if end >= range.end {
                let one_shared_mapping = next == range.start && mode.contains(&b's');
                return Some(Self {
                    writable,
                    one_shared_mapping,
                });
            }
            next = end;
        }
        None
    }
}
