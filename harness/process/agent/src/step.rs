//! One launch, from the side of the harness.

use std::ffi::OsString;
use std::fs;
use std::io;
use std::path::Path;
use std::time::Instant;

use shakedown_evidence::{End, Evidence};
use shakedown_faults::{Effect, Injection, MemoryMeasure};
use shakedown_supervisor::{Error, Job, StreamFiles, Streams};
use shakedown_wire::FaultId;

use crate::agent::{JOB, PATIENCE};
use crate::board::{Board, Message};
use crate::journal;
use crate::launcher::Launcher;
use crate::merge::{LauncherResult, merge, unsupported};

/// Runs a job whose first `launcher_words` are its launcher. `agent` is a command that calls
/// [`serve`](crate::serve) with its one argument. The job's scratch folder must be shared.
pub fn run(job: &Job, launcher_words: usize, agent: &[OsString]) -> Result<Evidence, Error> {
    if let Some(what) = job
        .faults
        .iter()
        .find_map(needs_one_tracer)
        .filter(|_| !job.rehearsal)
    {
        return Ok(unsupported(job.faults.len(), what.into()));
    }
    let (launcher, command) = job.argv.split_at(launcher_words);
    let shared = job.scratch.join("step");
    let for_ranks = Job {
        argv: command.into(),
        ranks: None,
        launchers: Vec::new(),
        ..job.clone()
    };
    let for_ranks = publish(for_ranks, &shared).map_err(Error::writing(&shared))?;
    let board = Board::open(&shared).map_err(Error::writing(&shared))?;
    let files = match &job.streams {
        Streams::Capture { stdout } => Some(StreamFiles::create(stdout)?),
        Streams::Inherit => None,
    };

    let argv = [launcher, agent, &[shared.clone().into()]].concat();
    let name = Path::new(&argv[0])
        .file_name()
        .unwrap_or_default()
        .to_string_lossy();
    let launcher = match Launcher::start(&argv, &for_ranks, files) {
        Ok(launcher) => launcher,
        Err(error) => {
            return Ok(unsupported(
                job.faults.len(),
                format!("cannot start {name}: {error}"),
            ));
        }
    };
    let result = LauncherResult {
        name: name.into(),
        faults: job.faults.len(),
        ..follow(launcher, &job.argv[..launcher_words], &board, job)?
    };
    Ok(merge(result, journal::read_all(&shared)?))
}

/// Says why agents cannot give this fault, if they cannot. Each counts for its own rank alone.
fn needs_one_tracer(fault: &Injection) -> Option<&'static str> {
    let in_one_rank = fault
        .schedule
        .ranks
        .as_ref()
        .is_some_and(|ranks| ranks.len() == 1);
    fault.effects.iter().find_map(|effect| match effect {
        Effect::SignalCommand { .. } => Some(
            "under agents no batch shell is traced, so `to: shell` reaches nobody: give the job's \
             script as the command, in a job of one node",
        ),
        _ if in_one_rank => None,
        Effect::MemoryLimit { measure: MemoryMeasure::ResidentPerNode, .. } => {
            Some("agents cannot add up a node's memory: use `per: rank`, or mpiexec on one machine")
        }
        Effect::LimitSpace { free: 1.., .. } => Some(
            "agents cannot share free space among ranks: give one `rank`, or `free: 0` with `when`, \
             or use mpiexec on one machine",
        ),
        Effect::SmallShm { .. } => Some(
            "agents cannot share `/dev/shm` among ranks: use mpiexec on one machine",
        ),
        Effect::MemoryLimit { .. }
        | Effect::MemoryLimitPerCpu { .. }
        | Effect::ResourceLimit { .. }
        | Effect::NoExec { .. }
        | Effect::LimitSpace { .. }
        | Effect::ReadOnly { .. }
        | Effect::HideExecutables { .. }
        | Effect::HidePath { .. }
        | Effect::NoLocks { .. }
        | Effect::Delay { .. }
        | Effect::RaceForCache(_)
        | Effect::TakePort { .. }
        | Effect::CutNetwork
        | Effect::HideLibrary { .. }
        | Effect::OutdateLibrary { .. }
        | Effect::OlderCpu { .. }
        | Effect::UnknownUser
        | Effect::Signal { .. }
        | Effect::SignalJob { .. }
        | Effect::Vanish
        | Effect::Stall
        | Effect::FailSyscall { .. }
        | Effect::Mention { .. }
        | Effect::NoMpiTransport
        | Effect::SetVariable { .. }
        | Effect::Gpu(_) => None,
    })
}

/// The fault that signals the launcher as well as the ranks, and its signal.
pub fn signal_for_the_launcher(job: &Job) -> Option<(usize, i32)> {
    let faults = job.faults.iter().enumerate();
    let mut for_all = faults.filter(|(_, it)| it.schedule.ranks.is_none() && !job.rehearsal);
    for_all.find_map(|(fault, it)| match it.effects[..] {
        [Effect::SignalJob { signal, .. }] => Some((fault, signal)),
        _ => None,
    })
}

/// Waits for the launcher. Time in a queue is not the program's, so the timeout counts anew
/// when the ranks start.
fn follow(
    mut launcher: Launcher,
    words: &[OsString],
    board: &Board,
    job: &Job,
) -> Result<LauncherResult, Error> {
    let submitted = Instant::now();
    let (mut started, mut stopped) = (None, None::<Instant>);
    // A scheduler's own launcher leaves its tasks the whole grace, as the scheduler tells it to.
    let is_schedulers = |word: &OsString| Path::new(word).ends_with("srun");
    let mut warning = signal_for_the_launcher(job).filter(|_| !words.iter().any(is_schedulers));
    let mut warned_by = None;
    let end: End = loop {
        if let Some(end) = launcher.watch()? {
            break end;
        } else if shakedown_supervisor::is_interrupted() {
            return Err(Error::Interrupted);
        }
        if started.is_none() && board.read()?.has(Message::Started) {
            started = Some(Instant::now());
        }
        if let Some((fault, signal)) = warning
            && board.read()?.has_struck_all(fault)
        {
            launcher.signal(signal);
            (warning, warned_by) = (None, Some(FaultId(fault)));
        }
        let is_late = |limit| match started {
            Some(started) => started.elapsed() > limit,
            None => submitted.elapsed() > limit.max(PATIENCE),
        };
        match stopped {
            None if job.timeout.is_some_and(is_late) => {
                board.post(Message::Stop)?;
                stopped = Some(Instant::now());
            }
            Some(at) if started.is_none() || at.elapsed() > 2 * PATIENCE => {
                break launcher.cancel();
            }
            _ => {}
        }
    };
    Ok(LauncherResult {
        end,
        duration: stopped
            .unwrap_or_else(Instant::now)
            .saturating_duration_since(started.unwrap_or(submitted)),
        was_stopped: stopped.is_some(),
        warned_by,
        streams_truncated: launcher.streams_truncated(),
        stderr: launcher.stderr(),
        ..LauncherResult::default()
    })
}

/// Writes the job and its libraries where other nodes can read them.
fn publish(mut job: Job, shared: &Path) -> io::Result<Job> {
    if shared.exists() {
        fs::remove_dir_all(shared)?;
    }
    fs::create_dir_all(shared)?;
    job.move_libraries(&shared.join("lib"))?;
    job.drop_stale_numbers();
    fs::write(shared.join(JOB), serde_json::to_vec(&job)?)?;
    Ok(job)
}
