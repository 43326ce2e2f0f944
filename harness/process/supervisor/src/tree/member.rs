//! One process.

use std::cell::OnceCell;
use std::ops::Range;
use std::path::PathBuf;
use std::time::Duration;

use shakedown_tracer::{CodeAddress, Pid, Stopped, procfs};

use super::numbering::Numbers;
use shakedown_evidence::{End, Frame, Process, Role, Sender};

#[derive(Clone)]
pub struct Member {
    pub record: Process,
    pub pid: Pid,
    pub executable: PathBuf,
    /// The process has loaded a program of its own, and is not just a fork.
    pub executed: bool,
    /// Its memory is its parent's, as after `vfork`.
    pub shares_memory: bool,
    /// How many ranks there are, if its launcher has said.
    pub ranks: Option<u32>,
    pub(super) numbers: Numbers,
    /// How many ranks share its node.
    pub local_ranks: u64,
    /// An emulator runs its program.
    pub emulated: bool,
    /// It is about to execute that emulator, which changes nothing of who it is.
    pub awaits_emulator: bool,
    /// The evidence refers to this process.
    pub cited: bool,
    pub crash_walk: Vec<CodeAddress>,
    pub stuck_walks: Vec<Vec<CodeAddress>>,
    pub(super) started_program: bool,
    pub(super) started_launcher: bool,
    /// It belongs to a launcher that is known to tell each rank its number.
    pub(super) numbers_ranks: bool,
    /// It is a compiler, or a part of one.
    pub(super) compiles: bool,
    /// Who first sent each signal. `None` is the process itself.
    senders: Vec<(i32, Option<Sender>)>,
    pub(super) loader: OnceCell<Option<Range<u64>>>,
}

impl Member {
    pub(super) fn new(record: Process, pid: Pid) -> Self {
        Self {
            record,
            pid,
            executable: PathBuf::new(),
            executed: false,
            shares_memory: false,
            ranks: None,
            numbers: Numbers::default(),
            local_ranks: 1,
            emulated: false,
            awaits_emulator: false,
            cited: false,
            crash_walk: Vec::new(),
            stuck_walks: Vec::new(),
            started_program: false,
            started_launcher: false,
            numbers_ranks: false,
            compiles: false,
            senders: Vec::new(),
            loader: OnceCell::new(),
        }
    }

    pub(super) fn fork(&self, id: usize, pid: Pid) -> Self {
        let record = Process {
            id,
            parent: Some(self.record.id),
            name: self.record.name.clone(),
            role: self.record.role,
            shell: self.record.shell,
            rank: self.record.rank,
            ..Process::default()
        };
        Self {
            executable: self.executable.clone(),
            ranks: self.ranks,
            numbers: self.numbers,
            local_ranks: self.local_ranks,
            emulated: self.emulated,
            numbers_ranks: self.numbers_ranks,
            compiles: self.compiles,
            loader: self.loader.clone(),
            ..Self::new(record, pid)
        }
    }

    /// The record, with its backtraces.
    pub fn named(mut self, name: &mut impl FnMut(&[CodeAddress]) -> Vec<Frame>) -> Process {
        if let Some(crash) = &mut self.record.crash {
            crash.backtrace = name(&self.crash_walk);
        }
        for (thread, walk) in self.record.stuck.iter_mut().zip(&self.stuck_walks) {
            thread.backtrace = name(walk);
        }
        self.record
    }

    pub fn role(&self) -> Role {
        self.record.role
    }

    /// The process's rank, which is 0 outside a launcher.
    pub fn rank(&self) -> u32 {
        self.record.rank.unwrap_or(0)
    }

    /// Only the root has not, until it executes the command.
    pub fn has_started(&self) -> bool {
        self.executed || self.record.parent.is_some()
    }

    /// Whether the process is neither a launcher nor a wrapper around one.
    pub fn is_in_rank(&self) -> bool {
        match self.role() {
            Role::Launcher => false,
            Role::Wrapper => !self.started_launcher,
            Role::Program | Role::Helper => true,
        }
    }

    /// Whether the dynamic loader made the call that one of its threads is in.
    pub fn is_in_loader(&self, thread: &Stopped) -> bool {
        let loader = self.loader.get_or_init(|| {
            let is_loader = |mapping: &procfs::Mapping| {
                let name = mapping
                    .name
                    .file_name()
                    .unwrap_or_default()
                    .to_string_lossy();
                mapping.executable && name.starts_with("ld-") && name.contains(".so")
            };
            let mappings = procfs::mappings(thread.tid()).ok()?;
            Some(mappings.into_iter().find(is_loader)?.addresses)
        });
        let at = thread.registers().instruction().0;
        loader.as_ref().is_some_and(|code| code.contains(&at))
    }

    pub fn note_signal(&mut self, signal: i32, sender: Option<Sender>) {
        if self.senders.iter().all(|&(seen, _)| seen != signal) {
            self.senders.push((signal, sender));
        }
    }

    pub(super) fn end(&mut self, end: End, at: Duration) {
        let caused_it = |&&(signal, sender): &&(i32, Option<Sender>)| match (end, sender) {
            (End::Signalled(fatal), _) => signal == fatal,
            (End::Exited(_), _) if signal == libc::SIGKILL => false,
            (End::Exited(_), Some(Sender::Fault(_))) => true,
            (End::Exited(_), _) => asks_to_end(signal),
        };
        self.record.ended_by = self
            .senders
            .iter()
            .find(caused_it)
            .and_then(|cause| cause.1);
        self.record.end = end;
        self.record.ended_at = at;
    }
}

fn asks_to_end(signal: i32) -> bool {
    [libc::SIGTERM, libc::SIGINT, libc::SIGHUP, libc::SIGQUIT].contains(&signal)
}
