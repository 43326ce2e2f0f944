//! The memory of a stopped thread.

use std::ffi::OsString;
use std::io;
use std::ops::{Add, Sub};
use std::os::unix::ffi::OsStringExt;

use crate::{Stopped, ptrace};

const PAGE: u64 = 4096;

/// The kernel's bound on one argument or variable, and far above any path.
const LONGEST_STRING: usize = 32 * PAGE as usize;

/// An address in a traced process.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Remote(pub u64);

impl Add<u64> for Remote {
    type Output = Self;

    fn add(self, bytes: u64) -> Self {
        Self(self.0.wrapping_add(bytes))
    }
}

impl Sub<u64> for Remote {
    type Output = Self;

    fn sub(self, bytes: u64) -> Self {
        Self(self.0.wrapping_sub(bytes))
    }
}

/// A bad address gives `EFAULT`, and a process that has made itself unreadable, `EPERM`.
impl Stopped {
    /// Reads up to the first unreadable page, and returns how much that was.
    pub fn read_some(&self, from: Remote, buffer: &mut [u8]) -> io::Result<usize> {
        let local = span(buffer.as_mut_ptr() as u64, buffer.len());
        let remote = span(from.0, buffer.len());
        // SAFETY: `local` is the buffer, and `remote` is not in our address space.
        let read = unsafe { libc::process_vm_readv(self.tid().0, &local, 1, &remote, 1, 0) };
        usize::try_from(read).map_err(|_| io::Error::last_os_error())
    }

    pub fn read(&self, from: Remote, buffer: &mut [u8]) -> io::Result<()> {
        if self.read_some(from, buffer)? < buffer.len() {
            return Err(io::Error::from_raw_os_error(libc::EFAULT));
        }
        Ok(())
    }

    pub fn read_words<const N: usize>(&self, from: Remote) -> io::Result<[u64; N]> {
        let mut words = [[0; 8]; N];
        self.read(from, words.as_flattened_mut())?;
        Ok(words.map(u64::from_ne_bytes))
    }

    /// Reads a string that ends in a zero byte.
    pub fn read_string(&self, from: Remote) -> io::Result<OsString> {
        let mut text = Vec::new();
        let mut chunk = [0; 512];
        while text.len() < LONGEST_STRING {
            let read = self.read_some(from + text.len() as u64, &mut chunk)?;
            let end = chunk[..read].iter().position(|&byte| byte == 0);
            text.extend(&chunk[..end.unwrap_or(read)]);
            if end.is_some() {
                return Ok(OsString::from_vec(text));
            }
        }
        Err(io::Error::from_raw_os_error(libc::ENAMETOOLONG))
    }

    /// Writes where the thread itself could.
    pub fn write(&self, to: Remote, bytes: &[u8]) -> io::Result<()> {
        let local = span(bytes.as_ptr() as u64, bytes.len());
        let remote = span(to.0, bytes.len());
        // SAFETY: `local` is only read, and `remote` is not in our address space.
        match unsafe { libc::process_vm_writev(self.tid().0, &local, 1, &remote, 1, 0) } {
            -1 => Err(io::Error::last_os_error()),
            written if written as usize == bytes.len() => Ok(()),
            _ => Err(io::Error::from_raw_os_error(libc::EFAULT)),
        }
    }

    /// Writes as a debugger does: also to read-only pages, which become private copies, and
    /// below the end of a stack, which grows.
    pub fn patch(&self, to: Remote, bytes: &[u8]) -> io::Result<()> {
        if self.write(to, bytes).is_ok() {
            return Ok(());
        }
        let (mut at, mut rest) = (to, bytes);
        while !rest.is_empty() {
            let offset = at.0 as usize % 8;
            let aligned = at - offset as u64;
            let (now, later) = rest.split_at(rest.len().min(8 - offset));
            let mut word = ptrace::peek(self.tid(), aligned)?.to_ne_bytes();
            word[offset..][..now.len()].copy_from_slice(now);
            ptrace::poke(self.tid(), aligned, u64::from_ne_bytes(word))?;
            (at, rest) = (aligned + 8, later);
        }
        Ok(())
    }
}

fn span(address: u64, length: usize) -> libc::iovec {
    libc::iovec {
        iov_base: address as *mut _,
        iov_len: length,
    }
}
