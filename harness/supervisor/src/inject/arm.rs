//! From a job's effects to injectors.

use std::time::Duration;

use shakedown_faults::{Effect, MemoryMeasure, Schedule};
use shakedown_wire::FaultId;

use super::Injector;
use super::delay::Delay;
use super::fail_syscall::FailSyscall;
use super::hide_executables::HideExecutables;
use super::hide_library::HideLibrary;
use super::hide_path::HidePath;
use super::locks::NoLocks;
use super::memory::{Allocated, Published, Resident};
use super::mpi_transport::NoMpiTransport;
use super::older_cpu::OlderCpu;
use super::outdate_library::OutdateLibrary;
use super::read_only::ReadOnly;
use super::signal::SendSignal;
use super::space::LimitSpace;
use super::unknown_user::UnknownUser;
use super::variable::SetVariable;
use crate::{Error, Job};

pub struct Armed {
    pub fault: FaultId,
    pub injector: Box<dyn Injector>,
}

/// In the order in which they see a call.
pub fn arm(job: &Job) -> Result<Vec<Armed>, Error> {
    let mut effects = Vec::new();
    for (id, fault) in job.faults.iter().enumerate() {
        effects.extend(
            fault
                .effects
                .iter()
                .map(|effect| (FaultId(id), effect, &fault.schedule)),
        );
    }
    effects.sort_by_key(|(_, effect, _)| precedence(effect));

    let mut armed = Vec::new();
    for (fault, effect, schedule) in effects {
        let injectors = injectors(effect, schedule, job)?.into_iter();
        armed.extend(injectors.map(|injector| Armed { fault, injector }));
    }
    Ok(armed)
}

/// As in the kernel: the mount must answer, the file must exist, it must be writable, and only
/// then does it need room.
fn precedence(effect: &Effect) -> u8 {
    match effect {
        Effect::Delay { .. } => 0,
        Effect::HidePath { .. } | Effect::HideExecutables { .. } | Effect::HideLibrary { .. } => 1,
        Effect::LimitSpace { .. } => 3,
        _ => 2,
    }
}

fn injectors(
    effect: &Effect,
    schedule: &Schedule,
    job: &Job,
) -> Result<Vec<Box<dyn Injector>>, Error> {
    let only: Box<dyn Injector> = match effect {
        Effect::ReadOnly { path } => Box::new(ReadOnly::new(path, schedule.when.is_some())),
        &Effect::MemoryLimit { bytes, measure } => {
            let limit: Box<dyn Injector> = match measure {
                MemoryMeasure::Allocated => Box::new(Allocated::new(bytes)),
                _ => Box::new(Resident::new(bytes, measure)),
            };
            return Ok(vec![limit, Box::new(Published::new(bytes, measure))]);
        }
        Effect::HideExecutables { names } => Box::new(HideExecutables::new(names)),
        Effect::HidePath { path } => Box::new(HidePath::new(path)),
        Effect::LimitSpace { path, free, errno } => Box::new(LimitSpace::new(path, *free, *errno)),
        Effect::NoLocks { path } => Box::new(NoLocks::new(path)),
        Effect::Delay { path, delay } => Box::new(Delay::new(path, *delay)),
        Effect::HideLibrary { name } => Box::new(HideLibrary::new(name)),
        Effect::OutdateLibrary { name } => Box::new(OutdateLibrary::new(name)),
        Effect::OlderCpu { model } => Box::new(OlderCpu::new(model, job)),
        Effect::UnknownUser => Box::new(UnknownUser),
        Effect::Signal { signal, grace } => Box::new(SendSignal::new(*signal, *grace)),
        Effect::Vanish => Box::new(SendSignal::new(libc::SIGKILL, Duration::ZERO)),
        Effect::FailSyscall {
            call,
            errno,
            path,
            loses_data,
        } => Box::new(FailSyscall::new(
            call,
            *errno,
            path.as_deref(),
            *loses_data,
        )?),
        Effect::NoMpiTransport => Box::new(NoMpiTransport),
        Effect::SetVariable { name, value } => Box::new(SetVariable::new(name, value)),
        Effect::Gpu(_) => return Ok(Vec::new()),
    };
    Ok(vec![only])
}
