//! The transport: an `ioctl` on descriptor -1, which the supervisor's filter traps.
//!
//! It needs no descriptor or variable that a program could close or unset, it is ordered with
//! the program's other calls, and with no supervisor it fails harmlessly with `EBADF`.

use serde::de::DeserializeOwned;

use crate::{Event, Request};

/// The `ioctl` request number that marks a message.
pub const IOCTL_REQUEST: u32 = 0x5348_4b44;

/// The longest request or reply, in bytes.
pub const MAX_MESSAGE: usize = 1 << 16;

/// The `ioctl`'s argument: where the JSON request is, and where the JSON reply goes.
/// The call returns the reply's length.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Envelope {
    pub request: u64,
    pub request_len: u64,
    pub reply: u64,
    pub reply_capacity: u64,
}

/// Sends a request and returns the reply, or `None` when nothing supervises this process.
pub fn ask<T: DeserializeOwned>(request: &Request) -> Option<T> {
    let capacity = if matches!(request, Request::Plan) {
        MAX_MESSAGE
    } else {
        64
    };
    let mut reply = vec![0_u8; capacity];
    let request = serde_json::to_vec(request).ok()?;
    let envelope = Envelope {
        request: request.as_ptr() as u64,
        request_len: request.len() as u64,
        reply: reply.as_mut_ptr() as u64,
        reply_capacity: reply.len() as u64,
    };
    // SAFETY: both buffers outlive the call, and the supervisor keeps within their lengths.
    // The program's errno is put back, since it did not make this call.
    let length = unsafe {
        let errno = *libc::__errno_location();
        let length = libc::syscall(libc::SYS_ioctl, -1, IOCTL_REQUEST, &raw const envelope);
        *libc::__errno_location() = errno;
        length
    };
    serde_json::from_slice(reply.get(..usize::try_from(length).ok()?)?).ok()
}

/// Reports an event. Returns whether a supervisor heard it.
pub fn tell(event: Event) -> bool {
    ask::<()>(&Request::Event(event)).is_some()
}
