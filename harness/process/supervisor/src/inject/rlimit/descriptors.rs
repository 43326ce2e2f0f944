//! Sees the kernel refuse a descriptor, which is a hit.

use shakedown_tracer::{Exit, Syscall, Sysno, Trap, procfs, sys};

use super::limit::Meter;
use crate::calls::Call;
use crate::fault_handle::FaultHandle;
use crate::inject::Action;

#[rustfmt::skip]
const OPENING: [Sysno; 27] = {
    use Sysno::*;
    [
        open, openat, openat2, creat, socket, socketpair, accept, accept4, pipe, pipe2, dup, dup2,
        dup3, eventfd, eventfd2, epoll_create, epoll_create1, timerfd_create, signalfd, signalfd4,
        inotify_init, inotify_init1, memfd_create, pidfd_open, perf_event_open, userfaultfd,
        mq_open,
    ]
};

const COPYING: [i32; 2] = [libc::F_DUPFD, libc::F_DUPFD_CLOEXEC];

pub struct Descriptors;

impl Meter for Descriptors {
    fn traps(&self) -> Vec<Trap> {
        let copies = COPYING.map(|copy| sys::Fcntl::traps(|it| it.command.when_equal(copy)));
        [OPENING.map(Trap::always).into(), copies.concat()].concat()
    }

    fn on_call(&mut self, call: &Call<'_>, _: u64, _: &mut FaultHandle<'_, '_>) -> Option<Action> {
        opens(call).then_some(Action::Watch)
    }

    fn on_return(&mut self, exit: &Exit, limit: u64, fault: &mut FaultHandle<'_, '_>) {
        let is_hit = match exit.result() {
            Err(errno) => errno == libc::EMFILE,
            // The kernel gives out the lowest free number, so this one comes before any higher.
            Ok(_) if !fault.is_real() => {
                let first_too_many = procfs::path(exit.tid(), format_args!("fd/{limit}"));
                first_too_many.symlink_metadata().is_ok()
            }
            Ok(_) => false,
        };
        if is_hit && opens(exit.call()) {
            let object = format_args!("more than {limit} open files");
            fault.hits(&**exit, exit.call().number.name(), object);
        }
    }
}

fn opens(call: &Syscall) -> bool {
    OPENING.contains(&call.number)
        || sys::Fcntl::of(call).is_some_and(|it| COPYING.contains(&it.command))
}
