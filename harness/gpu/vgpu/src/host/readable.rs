//! Reads the program's memory where it may not be mapped.

/// A false length must not take memory, so the copy grows by this much at a time.
const STEP: usize = 1 << 16;

/// Up to `length` bytes at `address`. The copy ends where readable memory does.
pub fn copy_readable(address: usize, length: usize) -> Vec<u8> {
    let mut copy = Vec::new();
    while copy.len() < length {
        let (start, iov_len) = (copy.len(), STEP.min(length - copy.len()));
        copy.resize(start + iov_len, 0);
        let [to, from] = [
            copy[start..].as_mut_ptr().cast(),
            (address + start) as *mut _,
        ]
        .map(|iov_base| libc::iovec { iov_base, iov_len });
        // SAFETY: the copy has room, and the kernel checks the other side.
        let read = unsafe { libc::process_vm_readv(libc::getpid(), &to, 1, &from, 1, 0) };
        if read != iov_len as isize {
            copy.truncate(start + read.max(0) as usize);
            break;
        }
    }
    copy
}
