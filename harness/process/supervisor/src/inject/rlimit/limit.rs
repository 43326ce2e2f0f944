//! Each process's limit, and the calls that read and change it.

use std::collections::HashMap;
use std::ptr;

use shakedown_evidence::Role;
use shakedown_faults::Resource;
use shakedown_tracer::{Edit, Exit, Pid, Remote, Signal, Stopped, Trap, sys};

use super::descriptors::Descriptors;
use super::file_size::FileSize;
use super::locked_memory::LockedMemory;
use super::stack::Stack;
use super::tasks::Tasks;
use crate::calls::Call;
use crate::fault_handle::FaultHandle;
use crate::inject::{Action, Injector, Start};

/// Sees a process reach its soft limit, and refuses the call if the kernel would not.
#[expect(unused_variables, reason = "the hooks do nothing by default")]
pub trait Meter {
    fn traps(&self) -> Vec<Trap>;

    fn on_call(
        &mut self,
        call: &Call<'_>,
        limit: u64,
        fault: &mut FaultHandle<'_, '_>,
    ) -> Option<Action>;

    fn on_return(&mut self, exit: &Exit, limit: u64, fault: &mut FaultHandle<'_, '_>) {}

    fn on_signal(&mut self, thread: &Stopped, signal: Signal, fault: &mut FaultHandle<'_, '_>) {}

    fn forget(&mut self, pid: Pid) {}
}

pub struct ResourceLimit {
    resource: Resource,
    /// The limit that a rank starts with.
    limit: u64,
    /// The soft and the hard limit of each process that is under the fault.
    limits: HashMap<Pid, [u64; 2]>,
    meter: Box<dyn Meter>,
}

impl ResourceLimit {
    pub fn new(resource: Resource, limit: u64) -> Self {
        let meter: Box<dyn Meter> = match resource {
            Resource::LockedMemory => Box::new(LockedMemory::default()),
            Resource::OpenFiles => Box::new(Descriptors),
            Resource::Processes => Box::new(Tasks::default()),
            Resource::Stack => Box::new(Stack),
            Resource::FileSize => Box::new(FileSize),
        };
        Self {
            resource,
            limit,
            limits: HashMap::new(),
            meter,
        }
    }

    fn number(&self) -> i32 {
        (match self.resource {
            Resource::LockedMemory => libc::RLIMIT_MEMLOCK,
            Resource::OpenFiles => libc::RLIMIT_NOFILE,
            Resource::Processes => libc::RLIMIT_NPROC,
            Resource::Stack => libc::RLIMIT_STACK,
            Resource::FileSize => libc::RLIMIT_FSIZE,
        }) as i32
    }

    /// Returns the kernel's limits for a process, having set them if there are `new` ones.
    fn real(&self, pid: Pid, new: Option<[u64; 2]>) -> Option<[u64; 2]> {
        let mut old = [0_u64; 2];
        let new = new.as_ref().map_or(ptr::null(), ptr::from_ref);
        // SAFETY: each pointer is null or to two live words, which is what an `rlimit` is.
        let result =
            unsafe { libc::syscall(libc::SYS_prlimit64, pid.0, self.number(), new, &raw mut old) };
        (result == 0).then_some(old)
    }

    fn enforce(&self, pid: Pid, soft: u64, fault: &mut FaultHandle<'_, '_>) {
        // The kernel would count all the user's processes on the machine.
        if !fault.is_real() || self.resource == Resource::Processes {
            return;
        }
        let hard = self.real(pid, None).map(|[_, hard]| hard);
        let set = hard.and_then(|hard| self.real(pid, Some([soft.min(hard), hard])));
        if set.is_none() && std::io::Error::last_os_error().raw_os_error() != Some(libc::ESRCH) {
            let what = "cannot set the limit of a process that has changed its user";
            fault.run.gap(what.into(), false);
        }
    }

    /// Carries out `getrlimit`, `setrlimit` or `prlimit` for a process that is under the fault.
    fn answer(&mut self, call: &Call<'_>, fault: &mut FaultHandle<'_, '_>) -> Option<Action> {
        let (get, set) = (sys::GetLimit::of(call), sys::SetLimit::of(call));
        let resource = get.map(|it| *it.resource).or(set.map(|it| *it.resource));
        resource.filter(|&it| it == self.number())?;
        let pid = match sys::LimitOf::of(call).map_or(0, |it| *it.pid) {
            0 => call.thread.pid(),
            other => fault.run.tracer.process_of(Pid(other))?,
        };
        let old @ [soft, hard] = *self.limits.get(&pid)?;
        let given = |address: &Remote| *address != Remote(0);
        let answer = get.map(|it| *it.answer).filter(given);
        if answer.is_some() {
            fault.answers(call.thread.pid(), "getrlimit", soft);
        }
        if let Some(wanted) = set.map(|it| *it.wanted).filter(given) {
            let new @ [new_soft, new_hard] = call.thread.read_words(wanted).ok()?;
            if new_soft > new_hard {
                return None;
            } else if new_hard > hard {
                // Many programs try this at their start and need none of it, so it is no hit.
                let is_told = fault.answers(call.thread.pid(), "setrlimit", hard);
                return is_told.then_some(Action::Fail(libc::EPERM));
            }
            self.limits.insert(pid, new);
            self.enforce(pid, new_soft, fault);
        }
        let bytes = old.map(u64::to_ne_bytes);
        let tell = |answer| call.thread.write(answer, bytes.as_flattened());
        fault.is_real().then(|| match answer.map(tell) {
            Some(Err(_)) => Action::Fail(libc::EFAULT),
            _ => Edit::Answer(0).into(),
        })
    }
}

impl Injector for ResourceLimit {
    fn traps(&self) -> Vec<Trap> {
        [
            sys::GetLimit::traps(|it| it.resource.when_equal(self.number())),
            sys::SetLimit::traps(|it| it.resource.when_equal(self.number())),
            self.meter.traps(),
        ]
        .concat()
    }

    fn on_start(&mut self, start: &mut Start<'_>, fault: &mut FaultHandle<'_, '_>) {
        let (pid, member) = (start.pid, fault.run.tree.get(start.pid));
        let is_launcher = member.is_some_and(|it| it.role() == Role::Launcher);
        if start.begins_rank && fault.is_open(pid) {
            fault.tells(pid, "execve", format_args!("a limit of {}", self.limit));
            self.limits.insert(pid, [self.limit; 2]);
            self.enforce(pid, self.limit, fault);
        } else if (start.begins_rank || is_launcher)
            && self.limits.remove(&pid).is_some()
            && let Some([original, _]) = self.real(Pid(0), None)
        {
            // A shell around the launcher passed for rank 0, and must not hand the limit to all.
            self.enforce(pid, original, fault);
        }
    }

    fn on_fork(&mut self, parent: Pid, child: Pid) {
        match self.limits.get(&parent) {
            Some(&limits) => self.limits.insert(child, limits),
            None => self.limits.remove(&child),
        };
    }

    fn on_call(&mut self, call: &Call<'_>, fault: &mut FaultHandle<'_, '_>) -> Option<Action> {
        self.answer(call, fault).or_else(|| {
            let [soft, _] = *self.limits.get(&call.thread.pid())?;
            self.meter.on_call(call, soft, fault)
        })
    }

    fn on_return(&mut self, exit: &mut Exit, fault: &mut FaultHandle<'_, '_>) {
        if let Some(&[soft, _]) = self.limits.get(&exit.pid()) {
            self.meter.on_return(exit, soft, fault);
        }
    }

    fn on_signal(&mut self, thread: &Stopped, signal: Signal, fault: &mut FaultHandle<'_, '_>) {
        if self.limits.contains_key(&thread.pid()) {
            self.meter.on_signal(thread, signal, fault);
        }
    }

    fn forget(&mut self, pid: Pid) {
        self.meter.forget(pid);
    }
}
