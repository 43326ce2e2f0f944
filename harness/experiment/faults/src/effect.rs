//! The vocabulary in which faults say what they do. Injectors know these, and no fault's name.

use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use shakedown_wire::GpuEffect;

use crate::{Race, Resource};

/// One fault, ready to apply: paths are absolute and sizes are bytes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Injection {
    pub effects: Vec<Effect>,
    pub schedule: Schedule,
}

/// Which of the calls that reach a fault it strikes. The default is all of them.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Schedule {
    /// The fault strikes only these ranks. A process outside any launcher is rank 0.
    pub ranks: Option<Vec<u32>>,
    pub when: Option<When>,
    /// Once the fault has begun, it strikes from each rank's Nth call on, counted from 1.
    pub nth: Option<u64>,
    /// It strikes each rank only so many times.
    pub times: Option<u64>,
}

impl Schedule {
    pub fn covers(&self, rank: u32) -> bool {
        self.ranks.as_ref().is_none_or(|it| it.contains(&rank))
    }
}

/// What begins a late fault, for all ranks.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum When {
    /// A line of output matches this regular expression.
    Line(String),
    /// A path that matches this absolute glob is created.
    Path(String),
    Time(Duration),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Effect {
    /// Everything at or below the path acts as a read-only mount.
    ReadOnly { path: PathBuf },
    /// Past `bytes`, allocations fail or the processes are killed, as the measure says.
    MemoryLimit { bytes: u64, measure: MemoryMeasure },
    /// The same, for a job that asked for its memory by the CPU.
    MemoryLimitPerCpu { bytes: u64, measure: MemoryMeasure },
    /// Each rank starts with this soft and hard `ulimit`.
    ResourceLimit { resource: Resource, limit: u64 },
    /// Nothing at or below the path can be executed, or mapped for execution.
    NoExec { path: PathBuf },
    /// `/dev/shm` is a tmpfs of this many bytes.
    SmallShm { size: u64 },
    /// No executable with one of these names can be found or started.
    HideExecutables { names: Vec<String> },
    /// Nothing exists at or below the path.
    HidePath { path: PathBuf },
    /// Files at or below the path can grow by `free` bytes in all, then get `errno`.
    LimitSpace {
        path: PathBuf,
        free: u64,
        errno: i32,
    },
    /// Locks on files at or below the path fail with `ENOLCK`.
    NoLocks { path: PathBuf },
    /// Calls at or below the path are late by `delay`, or with `None` never return.
    Delay {
        path: PathBuf,
        delay: Option<Duration>,
    },
    /// Whoever fills a file in the cache is held in mid-file while the others look.
    RaceForCache(Race),
    /// This port cannot be bound, or with `None` any that is asked for by number.
    TakePort { port: Option<u16> },
    /// Other hosts and name servers cannot be reached.
    CutNetwork,
    /// The loader cannot find a library of this name: `libz`, `libz.so` or `libz.so.1`.
    HideLibrary { name: String },
    /// The loader finds the library without the symbol versions that programs ask for.
    OutdateLibrary { name: String },
    /// The program runs on this CPU model, by qemu-user. Its `SIGILL` is a hit.
    OlderCpu { model: String },
    /// The user has no passwd entry.
    UnknownUser,
    /// When the fault begins the program gets `signal`, and after `grace`, `SIGKILL`.
    Signal { signal: i32, grace: Duration },
    /// The same, but every process gets it, launchers and scripts too.
    SignalJob { signal: i32, grace: Duration },
    /// The same, but only the command's own process gets it.
    SignalCommand { signal: i32, grace: Duration },
    /// When the fault begins, the processes of its ranks vanish.
    Vanish,
    /// When the fault begins, the processes of its ranks stand still.
    Stall,
    /// A system call fails, anywhere or only at or below a path.
    FailSyscall {
        call: String,
        errno: i32,
        path: Option<PathBuf>,
        /// The call fails only on a file that is open for writing, which loses its second half.
        loses_data: bool,
    },
    /// The MPI library finds no usable transport. Loading one is a hit.
    NoMpiTransport,
    /// Nothing changes, and code that has one of these words is a hit. Only `audit` uses it.
    Mention { words: Vec<String> },
    /// The fault's ranks start with this variable, which is a notice.
    SetVariable { name: String, value: String },
    /// Applied in the program's process, by the driver library.
    Gpu(GpuEffect),
}

/// How memory is counted. Launchers, thread stacks and the virtual GPU never count.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum MemoryMeasure {
    /// Private writable memory of each process, as `RLIMIT_DATA` counts. More is refused.
    Allocated,
    /// Resident anonymous and shared memory of each rank's processes. More gets the largest killed.
    ResidentPerRank,
    /// The same of the whole node.
    ResidentPerNode,
}

/// What a fault means for the program's work, as far as a verdict depends on it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Hazard {
    /// A hit keeps data from the program.
    Withholds,
    /// A hit tells the program to stop.
    Stops,
    MemoryLimit(u64, MemoryMeasure),
    AbsentDevice(i32),
    /// A variable that may change the number of ranks.
    Variable,
    /// The MPI library fails, and may leave it to the launcher to say why.
    FailsInMpi,
    /// Calls that the control rehearses are refused.
    Refusal,
}

/// What a run must know of an effect, beside how to inject it.
pub struct Traits {
    pub hazard: Hazard,
    /// A program can learn of the effect and keep clear. To tell that from having had nothing to
    /// avoid, the control rehearses such effects.
    pub gives_notice: bool,
    /// The effect makes even a good program wait this long.
    pub wait: Duration,
}

impl Effect {
    #[deny(clippy::wildcard_enum_match_arm)]
    pub fn traits(&self) -> Traits {
        use Hazard::*;
        let (hazard, gives_notice, wait) = match *self {
            Self::ReadOnly { .. }
            | Self::LimitSpace { .. }
            | Self::SmallShm { .. }
            | Self::NoExec { .. }
            | Self::ResourceLimit { .. } => (Refusal, true, None),
            Self::MemoryLimit { bytes, measure } | Self::MemoryLimitPerCpu { bytes, measure } => {
                (MemoryLimit(bytes, measure), true, None)
            }
            Self::HidePath { .. } | Self::FailSyscall { .. } => (Withholds, false, None),
            Self::RaceForCache(ref race) => (Refusal, true, Some(race.longest_wait())),
            Self::TakePort { .. } => (Refusal, false, None),
            Self::CutNetwork => (Withholds, false, None),
            Self::Delay { delay, .. } => (Refusal, false, delay),
            Self::Signal { grace, .. }
            | Self::SignalJob { grace, .. }
            | Self::SignalCommand { grace, .. } => (Stops, false, Some(grace)),
            Self::NoMpiTransport => (FailsInMpi, false, None),
            Self::SetVariable { .. } => (Variable, false, None),
            Self::HideExecutables { .. }
            | Self::NoLocks { .. }
            | Self::HideLibrary { .. }
            | Self::OutdateLibrary { .. }
            | Self::OlderCpu { .. }
            | Self::UnknownUser
            | Self::Mention { .. }
            | Self::Vanish
            | Self::Stall => (Refusal, false, None),
            Self::Gpu(ref effect) => match *effect {
                GpuEffect::Fail { .. } | GpuEffect::KernelFails { .. } | GpuEffect::NamedByUuid => {
                    (Refusal, false, None)
                }
                GpuEffect::Hang { watchdog } => (Refusal, false, watchdog),
                GpuEffect::AbsentDevice { ordinal } => (AbsentDevice(ordinal), true, None),
                GpuEffect::RefuseDevices { .. }
                | GpuEffect::CardTaken { .. }
                | GpuEffect::MpiOnHostOnly
                | GpuEffect::VisibleDevices { .. }
                | GpuEffect::NoConcurrentManaged { .. }
                | GpuEffect::FreeMemory { .. }
                | GpuEffect::DriverVersion { .. }
                | GpuEffect::MaxThreads { .. } => (Refusal, true, None),
            },
        };
        Traits {
            hazard,
            gives_notice,
            wait: wait.unwrap_or_default(),
        }
    }
}
