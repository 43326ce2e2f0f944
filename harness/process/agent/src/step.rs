//! One launch, from the side of the harness.

use std::collections::HashMap;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::time::Instant;
use std::{env, io};

use shakedown_evidence::{End, Evidence};
use shakedown_faults::{Effect, Injection, MemoryMeasure};
use shakedown_supervisor::{Error, Job, Streams};

use crate::agent::{JOB, PATIENCE};
use crate::board::{Board, Message};
use crate::journal;
use crate::launcher::Launcher;
use crate::merge::{LauncherResult, merge, unsupported};

/// Runs a job whose first `launcher_words` are its launcher. `agent` is a command that calls
/// [`serve`](crate::serve) with its one argument. The job's scratch folder must be shared.
pub fn run(job: &Job, launcher_words: usize, agent: &[OsString]) -> Result<Evidence, Error> {
    let Streams::Capture { stdout } = &job.streams else {
        return Err(Error::Invalid("agents need captured streams".into()));
    };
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
        ..job.clone()
    };
    let for_ranks = publish(for_ranks, &shared).map_err(Error::writing(&shared))?;
    let board = Board::open(&shared).map_err(Error::writing(&shared))?;
    let files = shakedown_supervisor::StreamFiles::create(stdout)?;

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
        ..follow(launcher, &board, job)?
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
        _ if in_one_rank => None,
        Effect::MemoryLimit { measure: MemoryMeasure::ResidentPerNode, .. } => {
            Some("agents cannot add up a node's memory: use `per: rank`, or mpiexec on one machine")
        }
        Effect::LimitSpace { free: 1.., .. } => Some(
            "agents cannot share free space among ranks: give one `rank`, or `free: 0` with `when`, \
             or use mpiexec on one machine",
        ),
        Effect::MemoryLimit { .. }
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
        | Effect::Vanish
        | Effect::FailSyscall { .. }
        | Effect::NoMpiTransport
        | Effect::SetVariable { .. }
        | Effect::Gpu(_) => None,
    })
}

/// Waits for the launcher. Time in a queue is not the program's, so the timeout counts anew
/// when the ranks start.
fn follow(mut launcher: Launcher, board: &Board, job: &Job) -> Result<LauncherResult, Error> {
    let submitted = Instant::now();
    let (mut started, mut stopped) = (None, None::<Instant>);
    let end: End = loop {
        if let Some(end) = launcher.watch()? {
            break end;
        } else if shakedown_supervisor::is_interrupted() {
            return Err(Error::Interrupted);
        }
        if started.is_none() && board.read()?.has(Message::Started) {
            started = Some(Instant::now());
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
    fs::create_dir(shared)?;
    if let Some(local) = job.libraries.take() {
        let copy = shared.join("lib");
        copy_libraries(&local, &copy)?;
        for name in ["LD_LIBRARY_PATH", "LIBRARY_PATH", "PATH"] {
            if let Some(search) = job.env.get_mut(OsStr::new(name)) {
                let moved = env::split_paths(search).map(|dir| match dir.strip_prefix(&local) {
                    Ok(below) => copy.iter().chain(below).collect(),
                    Err(_) => dir,
                });
                *search = env::join_paths(moved).map_err(io::Error::other)?;
            }
        }
        job.libraries = Some(copy);
    }
    fs::write(shared.join(JOB), serde_json::to_vec(&job)?)?;
    Ok(job)
}

/// Links into this process's memory become files. A link to a real driver stays one, so that
/// each node uses its own.
fn copy_libraries(from: &Path, to: &Path) -> io::Result<()> {
    fs::create_dir(to)?;
    let mut copies = HashMap::<PathBuf, PathBuf>::new();
    for entry in fs::read_dir(from)? {
        let entry = entry?;
        let copy = to.join(entry.file_name());
        if entry.file_type()?.is_dir() {
            copy_libraries(&entry.path(), &copy)?;
            continue;
        }
        let target = fs::read_link(entry.path())?;
        // Two names of one library must stay one file, or the loader would load it twice.
        match copies.get(&target) {
            Some(first) => symlink(first, copy)?,
            None if !target.starts_with("/proc") => symlink(target, copy)?,
            None => {
                // The copy keeps the mode, since some of these are programs.
                fs::copy(&target, &copy)?;
                copies.insert(target, copy);
            }
        }
    }
    Ok(())
}
