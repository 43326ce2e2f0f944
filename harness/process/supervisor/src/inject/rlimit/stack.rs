//! Sees a stack overflow, which is a hit.

use shakedown_tracer::{Remote, Signal, Stopped, Sysno, Trap, procfs};

use super::limit::Meter;
use crate::calls::Call;
use crate::fault_handle::FaultHandle;
use crate::inject::{Action, PAGE};

pub struct Stack;

impl Meter for Stack {
    fn traps(&self) -> Vec<Trap> {
        vec![Trap::always(Sysno::exit_group)]
    }

    /// The first thread's stack never shrinks, so a rehearsal measures it at the end.
    fn on_call(
        &mut self,
        call: &Call<'_>,
        limit: u64,
        fault: &mut FaultHandle<'_, '_>,
    ) -> Option<Action> {
        let is_measured = call.number == Sysno::exit_group && !fault.is_real();
        let mappings = is_measured.then(|| procfs::mappings(call.thread.tid()).ok())??;
        let stack = mappings
            .iter()
            .find(|it| it.name.as_os_str() == "[stack]")?;
        if stack.addresses.end - stack.addresses.start > limit {
            fault.hits(call.thread, "SIGSEGV", "the stack");
        }
        None
    }

    fn on_signal(&mut self, thread: &Stopped, signal: Signal, fault: &mut FaultHandle<'_, '_>) {
        let (libc::SIGSEGV, Some(Remote(address))) = (signal.number, signal.address) else {
            return;
        };
        let Remote(top) = thread.registers().stack();
        // A large frame takes the stack pointer past the end before anything is stored.
        let has_left_the_stack = || {
            let mappings = procfs::mappings(thread.tid()).unwrap_or_default();
            let mut writable = mappings.iter().filter(|it| it.writable);
            !writable.any(|it| it.addresses.contains(&top))
        };
        if address.abs_diff(top) <= PAGE || has_left_the_stack() {
            fault.hits(thread, "SIGSEGV", "the stack");
        }
    }
}
