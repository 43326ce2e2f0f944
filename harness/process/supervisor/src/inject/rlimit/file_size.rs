//! Sees the calls that the kernel will cut short, or answer with `SIGXFSZ` and `EFBIG`.

use shakedown_tracer::{Signal, Stopped, Sysno, Trap, sys};

use super::limit::Meter;
use crate::calls::{Call, Operation, traps_for};
use crate::fault_handle::FaultHandle;
use crate::inject::Action;
use crate::inject::space::Store;

pub struct FileSize;

impl Meter for FileSize {
    fn traps(&self) -> Vec<Trap> {
        traps_for(|it| matches!(it, Operation::Write | Operation::Truncate))
    }

    fn on_call(
        &mut self,
        call: &Call<'_>,
        limit: u64,
        fault: &mut FaultHandle<'_, '_>,
    ) -> Option<Action> {
        let grows = |it: &Operation| matches!(it, Operation::Write | Operation::Truncate);
        call.operation().filter(grows)?;
        let target = call.target().filter(|it| it.is_file())?;
        let size = target.metadata()?.len();
        let end = match sys::Truncate::of(call) {
            Some(truncate) => *truncate.length,
            None => {
                Store::of(call).map(|it| it.offset.unwrap_or(size).saturating_add(it.length))?
            }
        };
        // Only a write is refused where the file is that long already.
        let only_resizes = matches!(
            call.number,
            Sysno::truncate | Sysno::ftruncate | Sysno::fallocate
        );
        if end > limit && !(only_resizes && end <= size) {
            fault.hits(call.thread, call.number.name(), target.path.display());
        }
        None
    }

    fn on_signal(&mut self, thread: &Stopped, signal: Signal, fault: &mut FaultHandle<'_, '_>) {
        if signal.number == libc::SIGXFSZ && thread.registers().call() == Some(Sysno::io_submit) {
            fault.hits(thread, "io_submit", "SIGXFSZ");
        }
    }
}
