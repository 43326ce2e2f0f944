//! Tells whether a thread is inside a signal handler.

use super::Symbols;
use crate::{Registers, Remote, Stopped};

/// How many bytes of the stack are searched, which is more than any handler's own frames take.
const REACH: usize = 256 << 10;

impl Symbols {
    /// Whether the thread is still inside the handler of a signal that it took at `taken`.
    pub fn is_handling(&mut self, thread: &Stopped, taken: &Registers) -> bool {
        let Some(saved_at) = find_saved(thread, taken) else {
            return false;
        };
        // A finished handler may have left those registers in a buffer of some later function. If
        // so, the stack leads past it without going through the signal.
        let frames = self.frames(thread, thread.registers());
        let mut certain = frames.iter().take_while(|(frame, _)| !frame.is_guess());
        let deciding =
            certain.find(|(frame, _)| frame.is_signal_return() || frame.stack() > saved_at);
        deciding.is_none_or(|(frame, _)| frame.is_signal_return())
    }
}

/// Looks up the stack for the kernel's signal frame, which has these registers side by side.
fn find_saved(thread: &Stopped, Registers(taken): &Registers) -> Option<Remote> {
    let saved = [taken.rsp.to_ne_bytes(), taken.rip.to_ne_bytes()];
    let from = Remote(thread.registers().stack().0 & !7);
    let mut stack = vec![0; REACH];
    let read = thread.read_some(from, &mut stack).ok()?;
    let (words, _) = stack[..read].as_chunks::<8>();
    let index = words.windows(2).position(|pair| pair == saved)?;
    Some(from + 8 * index as u64)
}
