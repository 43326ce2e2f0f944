//! What the tracer saw of one run.
//!
//! Times count from the run's start.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use shakedown_faults::MemoryMeasure;
use shakedown_wire::FaultId;

/// How much of each standard stream is kept, in bytes, so that a flood cannot fill the disk.
pub const STREAM_LIMIT: u64 = 1 << 30;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Evidence {
    /// How the command itself ended.
    pub end: End,
    pub duration: Duration,
    /// The command was still running at the timeout.
    pub timed_out: bool,
    /// In the order of their start. Of very many that ended alike, the first and the last.
    pub processes: Vec<Process>,
    /// What processes wrote to their standard streams, in order. Of a flood, the start, the end,
    /// what followed the first hit, and lines unlike any before them are kept.
    pub lines: Vec<Line>,
    /// Some lines were dropped.
    pub lines_truncated: bool,
    /// Some of those differed from their writer's other lines in more than their digits.
    pub words_lost: bool,
    /// A standard stream passed [`STREAM_LIMIT`].
    pub streams_truncated: bool,
    /// One for each of the job's faults.
    pub faults: Vec<Encounters>,
    /// What the harness could not do. No two are alike.
    pub gaps: Vec<Gap>,
    /// Explanations from the driver, such as where a kernel made a bad access.
    pub diagnostics: Vec<String>,
    /// Measured when a fault limits memory, also in a rehearsal.
    pub peak_memory: PeakMemory,
    /// The peak so far whenever it had grown and a library or a module was then loaded, with the
    /// time.
    pub memory_at_loads: Vec<(Duration, PeakMemory)>,
    /// The peaks of allocated memory that the loader's own calls set.
    #[serde(default)]
    pub peaks_in_loader: Vec<u64>,
    /// The ordinals on which contexts were opened, sorted.
    pub devices: Vec<i32>,
    pub gpu_work: GpuWork,
    /// The files and folders that it changed or tried to, by absolute path. Of very many, the first.
    pub changes: BTreeMap<String, Change>,
}

impl Evidence {
    pub fn process(&self, id: usize) -> Option<&Process> {
        let place = self.processes.binary_search_by_key(&id, |it| it.id);
        place.ok().map(|place| &self.processes[place])
    }

    /// The ranks that a launcher started.
    pub fn ranks(&self) -> BTreeSet<u32> {
        self.processes.iter().filter_map(|it| it.rank).collect()
    }

    pub fn first_hit(&self) -> Option<&Encounter> {
        let hits = self.faults.iter().filter_map(|met| met.first_hit.as_ref());
        hits.min_by_key(|hit| hit.at)
    }

    /// Whether it had a hit or a notice.
    pub fn met_a_fault(&self) -> bool {
        self.faults.iter().any(|met| met.hits + met.notices > 0)
    }
}

/// What became of one file.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Change {
    /// The [`Process::id`] of the last process that opened it for writing.
    pub writer: usize,
    /// A fault refused a call that would have changed it.
    pub refused: bool,
    /// A fault refused data that it should hold now.
    pub cut: bool,
    /// It held whole data from before the fault, and was emptied or removed.
    pub destroyed: bool,
    /// It was made after a fault had struck.
    pub is_late: bool,
    /// How many calls wrote to it. Only a survey counts them.
    pub writes: u64,
}

/// The calls that gave a GPU work or waited for it, in all processes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct GpuWork {
    pub launches: u64,
    /// The launches that a successful wait or blocking copy has followed.
    pub finished: u64,
    pub copies: u64,
    /// The calls that built or changed a graph.
    #[serde(default)]
    pub graph_steps: u64,
    /// The calls of these kinds, and the waits, that failed. The runtime and the driver may count one twice.
    pub failed: u64,
}

impl std::ops::AddAssign for GpuWork {
    fn add_assign(&mut self, more: Self) {
        self.launches += more.launches;
        self.finished += more.finished;
        self.copies += more.copies;
        self.graph_steps += more.graph_steps;
        self.failed += more.failed;
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum End {
    Exited(i32),
    Signalled(i32),
}

impl Default for End {
    fn default() -> Self {
        Self::Exited(0)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Process {
    /// Unique in the run, unlike a pid.
    pub id: usize,
    pub parent: Option<usize>,
    /// The file name of what it last executed; for a script, the script's.
    pub name: String,
    /// What followed that name on its command line, as far as there is room.
    pub arguments: Vec<String>,
    pub role: Role,
    /// It is a shell, whatever its role.
    pub shell: bool,
    /// It began as a later stage of a pipeline.
    pub reads_a_pipe: bool,
    /// `None` outside a launcher.
    pub rank: Option<u32>,
    /// The first card on which it opened a context.
    #[serde(default)]
    pub card: Option<u32>,
    pub end: End,
    pub ended_at: Duration,
    /// Who sent the signal that ended it, or that it caught and then exited.
    pub ended_by: Option<Sender>,
    /// Set if it took `SIGSEGV`, `SIGBUS`, `SIGILL`, `SIGFPE`, `SIGABRT`, `SIGTRAP` or `SIGSYS`
    /// and ended by it: at once, by raising it or another again, or by exiting from the handler.
    /// Not set if the handler mended things and the process went on.
    pub crash: Option<Crash>,
    /// At a timeout, where its threads were.
    pub stuck: Vec<StuckThread>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Role {
    /// What the command starts through wrappers, and any descendant that is no
    /// [tool](crate::tools). A script that starts nothing else is itself the program.
    #[default]
    Program,
    /// A shell, `env`, `time` and the like, on the way to the program.
    Wrapper,
    /// `mpiexec`, `srun` and their daemons.
    Launcher,
    /// A tool that the program starts, or a part of a compiler.
    Helper,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Sender {
    Fault(FaultId),
    /// The supervisor, at the timeout or in clearing up after the command had ended.
    Supervisor,
    Launcher,
    /// Another process of the run that is no launcher.
    Peer,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Crash {
    /// The signal that began it, where a handler raised another.
    pub signal: i32,
    pub address: Option<u64>,
    pub backtrace: Vec<Frame>,
}

/// Innermost first.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Frame {
    /// Demangled.
    pub function: Option<String>,
    pub file: Option<String>,
    pub line: Option<u32>,
    /// The file name of the executable or library.
    pub object: String,
    pub offset: u64,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct StuckThread {
    /// The system call that it was in.
    pub call: Option<String>,
    pub backtrace: Vec<Frame>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Line {
    /// The writer's [`Process::id`].
    pub process: usize,
    pub stream: Stream,
    pub voice: Voice,
    /// The stream led to a file or to another process, and not to where the job's output goes.
    pub redirected: bool,
    pub at: Duration,
    /// Without its line end; lossy if it was not UTF-8; without its middle if very long.
    pub text: String,
}

/// Whose words a line is, where a process interprets a script.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Voice {
    #[default]
    Own,
    /// A shell's complaint or trace, as opposed to its script's `echo`.
    Shell,
    /// Python's report of an exception that nothing caught.
    Uncaught,
    /// A Python traceback that the script printed itself, having caught the exception.
    Handled,
    /// The dynamic loader's complaint.
    Loader,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Stream {
    Stdout,
    #[default]
    Stderr,
}

/// How the run met one fault. In a rehearsal, how it would have.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Encounters {
    pub hits: u64,
    pub notices: u64,
    /// Those notices that answered a call, as opposed to a variable that was merely set.
    pub inquiries: u64,
    pub first_hit: Option<Encounter>,
    pub first_notice: Option<Encounter>,
    /// Only a survey lists the sites. They are in the order of their first call.
    pub sites: Vec<Site>,
}

/// A place in the program from which calls reach a fault, with the first call that it made.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Site {
    pub call: String,
    pub object: String,
    pub rank: u32,
    /// Its number among the rank's calls that reached the fault, and among those of its name.
    pub nth_of_fault: u64,
    pub nth_of_call: u64,
    pub backtrace: Vec<Frame>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Encounter {
    /// The [`Process::id`].
    pub process: usize,
    pub at: Duration,
    /// A system call, a driver call or a signal.
    pub call: String,
    /// A path, a size, an address, an ordinal.
    pub object: String,
    /// Only a first hit has a backtrace.
    pub backtrace: Vec<Frame>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Gap {
    /// What is missing, with the remedy if there is one.
    pub what: String,
    /// It matters only if the program then failed.
    pub tolerable: bool,
}

/// In bytes, by [`MemoryMeasure`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct PeakMemory {
    pub allocated: u64,
    pub resident_per_rank: u64,
    pub resident_per_node: u64,
}

impl PeakMemory {
    pub fn by(&self, measure: MemoryMeasure) -> u64 {
        match measure {
            MemoryMeasure::Allocated => self.allocated,
            MemoryMeasure::ResidentPerRank => self.resident_per_rank,
            MemoryMeasure::ResidentPerNode => self.resident_per_node,
        }
    }
}
