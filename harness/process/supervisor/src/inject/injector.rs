//! The hooks through which an effect acts on a run.

use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::time::{Duration, Instant};

use shakedown_evidence::End;
use shakedown_tracer::{Edit, Exit, Pid, Protection, Signal, Startup, Stopped, Trap};

use crate::calls::Call;
use crate::fault_handle::FaultHandle;

pub const PAGE: u64 = 4096;

/// Rounds a number of bytes up to whole pages.
pub fn pages(bytes: u64) -> u64 {
    bytes.checked_next_multiple_of(PAGE).unwrap_or(u64::MAX)
}

#[expect(unused_variables, reason = "the hooks do nothing by default")]
pub trait Injector {
    /// The calls that the injector needs to see. It is also shown those that others trapped.
    fn traps(&self) -> Vec<Trap> {
        Vec::new()
    }

    /// A process that is no launcher is about to make a call.
    fn on_call(&mut self, call: &Call<'_>, fault: &mut FaultHandle<'_, '_>) -> Option<Action> {
        None
    }

    /// A call that the injector watched or edited is about to return.
    fn on_return(&mut self, exit: &mut Exit, fault: &mut FaultHandle<'_, '_>) {}

    /// Whether a call that got [`Action::Hold`] has to wait on, or a call that is about to return.
    /// This is asked after each tick.
    fn holds(&self, thread: Pid) -> bool {
        false
    }

    /// A process has loaded a program, and its role is known.
    fn on_start(&mut self, start: &mut Start<'_>, fault: &mut FaultHandle<'_, '_>) {}

    /// A process has forked, and the child has not yet run.
    fn on_fork(&mut self, parent: Pid, child: Pid) {}

    /// A thread is about to take `SIGSEGV` for an access, which the injector may have brought about.
    fn on_bad_access(
        &mut self,
        thread: &Stopped,
        address: u64,
        fault: &mut FaultHandle<'_, '_>,
    ) -> Option<Mend> {
        None
    }

    fn on_signal(&mut self, thread: &Stopped, signal: Signal, fault: &mut FaultHandle<'_, '_>) {}

    /// This is called when a fault begins, when a program starts, and no later than the time that
    /// it last returned.
    fn on_tick(&mut self, fault: &mut FaultHandle<'_, '_>) -> Option<Instant> {
        None
    }

    /// A thread has stopped for `Tracer::pause`. It runs on unless an injector keeps it.
    fn on_paused(&mut self, thread: Stopped) -> Option<Stopped> {
        Some(thread)
    }

    fn kept_threads(&self) -> Vec<&Stopped> {
        Vec::new()
    }

    /// A process has ended, and is still in the tree.
    fn on_ended(&mut self, pid: Pid, end: End, fault: &mut FaultHandle<'_, '_>) {}

    /// A process has ended, or has left its memory behind for a new program's.
    fn forget(&mut self, pid: Pid) {}
}

pub enum Action {
    /// The call is skipped, and later injectors do not see it.
    Fail(i32),
    /// The call waits this long. [`Duration::MAX`] is for ever.
    Delay(Duration),
    /// The call goes on, and [`Injector::on_return`] sees its result.
    Watch,
    /// The call goes on with other arguments, and is watched.
    Edit(Vec<Edit>),
    /// So it does, but only when [`Injector::holds`] lets it.
    Hold(Vec<Edit>),
    /// The thread changes the protection of its memory, and then makes the call anew.
    Protect(Protection),
}

/// What becomes of a bad access that an injector brought about.
pub enum Mend {
    /// The thread changes the protection of its memory, and makes the access anew.
    Protect(Protection),
    /// It takes `SIGBUS` instead.
    Bus,
}

/// Returns the edit that sends a call to another path.
pub fn redirect(call: &Call<'_>, path: &Path) -> Option<Edit> {
    let text = [path.as_os_str().as_bytes(), &[0]].concat();
    Some(call.path_arg()?.point_at(text))
}

impl From<Edit> for Action {
    fn from(edit: Edit) -> Self {
        Self::Edit(vec![edit])
    }
}

pub struct Start<'a> {
    pub pid: Pid,
    pub startup: &'a mut Startup,
    /// Whether this is the first program of a rank, or the command itself.
    pub begins_rank: bool,
}
