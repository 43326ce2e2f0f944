//! Refuses a process or a thread past the limit, as the kernel does for an ordinary user.

use std::collections::{HashMap, HashSet};

use shakedown_tracer::{Exit, Pid, Sysno, Trap};

use super::limit::Meter;
use crate::calls::Call;
use crate::fault_handle::FaultHandle;
use crate::inject::Action;

const STARTING: [Sysno; 4] = [Sysno::clone, Sysno::clone3, Sysno::fork, Sysno::vfork];

#[derive(Default)]
pub struct Tasks {
    /// The threads that are starting one of the virtual GPU's, which a card would not need.
    starting_ours: HashSet<Pid>,
    /// The virtual GPU's threads, each with its process.
    ours: HashMap<Pid, Pid>,
}

impl Meter for Tasks {
    fn traps(&self) -> Vec<Trap> {
        STARTING.map(Trap::always).into()
    }

    fn on_call(
        &mut self,
        call: &Call<'_>,
        limit: u64,
        fault: &mut FaultHandle<'_, '_>,
    ) -> Option<Action> {
        if !STARTING.contains(&call.number) {
            return None;
        }
        let run = &mut *fault.run;
        let is_thread = call.clone_flags(call.thread) & libc::CLONE_THREAD != 0;
        if is_thread && run.symbols.is_called_from(call.thread, is_virtual_gpu) {
            self.starting_ours.insert(call.thread.tid());
            return Some(Action::Watch);
        }
        let members = run.tree.living().filter(|it| it.is_in_rank());
        let threads = members.flat_map(|it| run.tracer.threads_of(it.pid));
        let count = threads.filter(|tid| !self.ours.contains_key(tid)).count();
        let object = format_args!("more than {limit} processes and threads");
        (count as u64 >= limit && fault.hits(call.thread, call.number.name(), object))
            .then_some(Action::Fail(libc::EAGAIN))
    }

    fn on_return(&mut self, exit: &Exit, _: u64, _: &mut FaultHandle<'_, '_>) {
        if self.starting_ours.remove(&exit.tid())
            && let Ok(thread) = exit.result()
        {
            self.ours.insert(Pid(thread as i32), exit.pid());
        }
    }

    fn forget(&mut self, pid: Pid) {
        self.ours.retain(|_, process| *process != pid);
    }
}

fn is_virtual_gpu(object: &str) -> bool {
    object.contains("vgpu")
}
