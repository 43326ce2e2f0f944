//! From a job's effects to injectors.

use std::time::Duration;

use libc::SIGKILL;
use shakedown_faults::{Effect, Injection, MemoryMeasure, Schedule};
use shakedown_wire::FaultId;

use super::Injector;
use super::delay::Delay;
use super::fail_syscall::FailSyscall;
use super::hide_executables::HideExecutables;
use super::hide_library::HideLibrary;
use super::hide_path::HidePath;
use super::locks::NoLocks;
use super::memory::{Allocated, Published, Resident};
use super::mention::Mention;
use super::mpi_transport::NoMpiTransport;
use super::network::{CutNetwork, TakePort};
use super::no_exec::NoExec;
use super::older_cpu::OlderCpu;
use super::outdate_library::OutdateLibrary;
use super::race::RaceForCache;
use super::read_only::ReadOnly;
use super::rlimit::ResourceLimit;
use super::signal::{Reach, SendSignal};
use super::space::{Disk, LimitSpace};
use super::stall::Stall;
use super::unknown_user::UnknownUser;
use super::variable::SetVariable;
use crate::{Error, Job};

pub struct Armed {
    pub fault: FaultId,
    pub injector: Box<dyn Injector>,
}

/// When an injector sees a call. The order is the kernel's: the mount must answer, the file must
/// exist, the call must be allowed, and only then does it need room.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Stage {
    Mount,
    Lookup,
    Call,
    Space,
}

/// Returns the job's injectors, in the order in which they see a call.
pub fn arm(job: &Job) -> Result<Vec<Armed>, Error> {
    let mut staged = Vec::new();
    for (id, Injection { effects, schedule }) in job.faults.iter().enumerate() {
        let fault = FaultId(id);
        for effect in effects {
            let injectors = injectors(effect, schedule, job)?.into_iter();
            staged.extend(injectors.map(|(stage, injector)| (stage, Armed { fault, injector })));
        }
    }
    staged.sort_by_key(|&(stage, _)| stage);
    Ok(staged.into_iter().map(|(_, armed)| armed).collect())
}

type Staged = (Stage, Box<dyn Injector>);

fn injectors(effect: &Effect, schedule: &Schedule, job: &Job) -> Result<Vec<Staged>, Error> {
    use Stage::{Call, Lookup, Mount, Space};
    let send = |signal, grace, reach| Box::new(SendSignal::new(signal, grace, reach));
    let only: Staged = match effect {
        Effect::ReadOnly { path } => (Call, Box::new(ReadOnly::new(path, schedule.when.is_some()))),
        &(Effect::MemoryLimit { bytes, measure }
        | Effect::MemoryLimitPerCpu { bytes, measure }) => {
            use MemoryMeasure::{ResidentPerNode, ResidentPerRank};
            let limit: Staged = match measure {
                MemoryMeasure::Allocated => (Call, Box::new(Allocated::new(bytes))),
                ResidentPerRank | ResidentPerNode => {
                    (Call, Box::new(Resident::new(bytes, measure)))
                }
            };
            let per_cpu = matches!(effect, Effect::MemoryLimitPerCpu { .. });
            let published = Box::new(Published::new(bytes, measure, per_cpu));
            return Ok(vec![limit, (Call, published)]);
        }
        Effect::HideExecutables { names } => (Lookup, Box::new(HideExecutables::new(names))),
        Effect::HidePath { path } => (Lookup, Box::new(HidePath::new(path))),
        Effect::LimitSpace { path, free, errno } => (
            Space,
            Box::new(LimitSpace::new(Disk::new(path, *free, *errno))),
        ),
        &Effect::SmallShm { size } => (Space, Box::new(LimitSpace::new(Disk::shared_memory(size)))),
        &Effect::ResourceLimit { resource, limit } => {
            (Call, Box::new(ResourceLimit::new(resource, limit)))
        }
        Effect::NoExec { path } => (Call, Box::new(NoExec::new(path))),
        Effect::NoLocks { path } => (Call, Box::new(NoLocks::new(path))),
        Effect::Delay { path, delay } => (Mount, Box::new(Delay::new(path, *delay))),
        Effect::RaceForCache(race) => (Mount, Box::new(RaceForCache::new(race))),
        Effect::TakePort { port } => (Call, Box::new(TakePort(*port))),
        Effect::CutNetwork => (Call, Box::new(CutNetwork::new(job.local_ranks.is_some())?)),
        Effect::HideLibrary { name } => (Lookup, Box::new(HideLibrary::new(name))),
        Effect::OutdateLibrary { name } => (Call, Box::new(OutdateLibrary::new(name))),
        Effect::OlderCpu { model } => (Call, Box::new(OlderCpu::new(model, job))),
        Effect::UnknownUser => (Call, Box::new(UnknownUser)),
        &Effect::Signal { signal, grace } => (Call, send(signal, grace, Reach::Program)),
        &Effect::SignalJob { signal, grace } => {
            (Call, send(signal, grace, Reach::all_in(schedule)))
        }
        &Effect::SignalCommand { signal, grace } => (Call, send(signal, grace, Reach::Command)),
        Effect::Vanish => (Call, send(SIGKILL, Duration::ZERO, Reach::Program)),
        Effect::Stall => (Call, Box::new(Stall::new(schedule))),
        Effect::FailSyscall {
            call,
            errno,
            path,
            loses_data,
        } => {
            let failure = FailSyscall::new(call, *errno, path.as_deref(), *loses_data)?;
            (Call, Box::new(failure))
        }
        Effect::Mention { words } => (Call, Box::new(Mention::new(words))),
        Effect::NoMpiTransport => (Call, Box::<NoMpiTransport>::default()),
        Effect::SetVariable { name, value } => (Call, Box::new(SetVariable::new(name, value))),
        // The driver library applies these, in the program's own process.
        Effect::Gpu(_) => return Ok(Vec::new()),
    };
    Ok(vec![only])
}
