//! Shared pages with two addresses: the program's, which can be fenced off, and ours.

use std::fs::File;
use std::io;
use std::os::fd::{AsRawFd, FromRawFd};
use std::os::unix::fs::FileExt;
use std::ptr;

use libc::{MAP_FAILED, MAP_SHARED, MREMAP_FIXED, MREMAP_MAYMOVE, PROT_READ, PROT_WRITE, c_void};

pub const PAGE: u64 = 4096;

/// What a host access meets.
#[derive(Clone, Copy, PartialEq)]
pub enum Fence {
    /// SIGBUS, as past the end of a mapped file.
    Bus,
    Segv,
    /// Nothing, but the access leaves a trace.
    Watch,
}

pub struct Pages {
    pub view: u64,
    pub alias: u64,
    pub length: u64,
    owns_view: bool,
}

impl Pages {
    pub fn new(bytes: u64) -> io::Result<Self> {
        let length = bytes
            .checked_next_multiple_of(PAGE)
            .ok_or(io::ErrorKind::OutOfMemory)?;
        let flags = MAP_SHARED | libc::MAP_ANONYMOUS;
        // SAFETY: a new mapping, wherever there is room.
        let view = mapped(unsafe {
            libc::mmap(
                ptr::null_mut(),
                length as usize,
                PROT_READ | PROT_WRITE,
                flags,
                -1,
                0,
            )
        })?;
        // SAFETY: the mapping is ours.
        let mut pages =
            unsafe { Self::adopt(view, length) }.inspect_err(|_| unmap(view, length))?;
        pages.owns_view = true;
        Ok(pages)
    }

    /// Fails unless the range is a shared mapping.
    ///
    /// # Safety
    /// The range stays mapped while it is fenced and unfenced, and only the program uses it.
    pub unsafe fn adopt(view: u64, length: u64) -> io::Result<Self> {
        // SAFETY: with an old size of 0, this maps the same pages again, wherever there is room.
        let alias = mapped(unsafe { libc::mremap(view as _, 0, length as usize, MREMAP_MAYMOVE) })?;
        Ok(Self {
            view,
            alias,
            length,
            owns_view: false,
        })
    }

    pub fn fence(&self, fence: Fence) -> io::Result<()> {
        let (view, length) = (self.view as *mut c_void, self.length as usize);
        // SAFETY: only the view changes, and the alias keeps the pages and their contents.
        unsafe {
            match fence {
                Fence::Bus => {
                    let empty =
                        succeeded(libc::memfd_create(c"managed".as_ptr(), libc::MFD_CLOEXEC))?;
                    let empty = File::from_raw_fd(empty);
                    let (access, flags) = (PROT_READ | PROT_WRITE, MAP_SHARED | libc::MAP_FIXED);
                    mapped(libc::mmap(
                        view,
                        length,
                        access,
                        flags,
                        empty.as_raw_fd(),
                        0,
                    ))
                    .map(drop)
                }
                Fence::Segv => succeeded(libc::mprotect(view, length, libc::PROT_NONE)).map(drop),
                Fence::Watch => {
                    succeeded(libc::madvise(view, length, libc::MADV_DONTNEED)).map(drop)
                }
            }
        }
    }

    pub fn unfence(&self) -> io::Result<()> {
        let (view, flags) = (self.view as *mut c_void, MREMAP_MAYMOVE | MREMAP_FIXED);
        // SAFETY: this puts the same pages back where they were.
        mapped(unsafe { libc::mremap(self.alias as _, 0, self.length as usize, flags, view) })
            .map(drop)
    }

    /// Whether the host used the view since [`Fence::Watch`] emptied its page tables.
    pub fn was_touched(&self) -> io::Result<bool> {
        const PRESENT: u64 = 1 << 63;
        let mut entries = vec![0; (self.length / PAGE * 8) as usize];
        File::open("/proc/self/pagemap")?.read_exact_at(&mut entries, self.view / PAGE * 8)?;
        let (entries, _) = entries.as_chunks();
        Ok(entries
            .iter()
            .any(|&entry| u64::from_ne_bytes(entry) & PRESENT != 0))
    }
}

impl Drop for Pages {
    fn drop(&mut self) {
        unmap(self.alias, self.length);
        if self.owns_view {
            unmap(self.view, self.length);
        }
    }
}

fn unmap(address: u64, length: u64) {
    // SAFETY: only called for mappings that this file made, once they are out of use.
    unsafe { libc::munmap(address as _, length as usize) };
}

fn mapped(address: *mut c_void) -> io::Result<u64> {
    if address == MAP_FAILED {
        Err(io::Error::last_os_error())
    } else {
        Ok(address as u64)
    }
}

fn succeeded(result: i32) -> io::Result<i32> {
    if result < 0 {
        Err(io::Error::last_os_error())
    } else {
        Ok(result)
    }
}
