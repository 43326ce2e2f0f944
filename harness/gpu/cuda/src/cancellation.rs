//! Whether `pthread_cancel` may end this thread.
//!
//! It acts in calls as plain as `read`, by unwinding the thread. That aborts the process if Rust
//! does not expect it there, or catches it, so the libraries hold it off during their own work.

use std::ffi::c_int;

#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Cancellation(c_int);

unsafe extern "C-unwind" {
    safe fn pthread_setcancelstate(state: Cancellation, before: &mut Cancellation) -> c_int;
}

impl Cancellation {
    /// `PTHREAD_CANCEL_DISABLE`: a request waits until the state is put back.
    pub const OFF: Self = Self(1);

    /// Runs `call` in this state, and gives it the state that the thread had before.
    pub fn during<T>(mut self, call: impl FnOnce(Self) -> T) -> T {
        let mut before = self;
        pthread_setcancelstate(self, &mut before);
        let result = call(before);
        pthread_setcancelstate(before, &mut self);
        result
    }
}
