//! The table of processes, living and ended.

use std::collections::{BTreeMap, HashSet, VecDeque};
use std::ffi::OsStr;
use std::fs;
use std::iter::successors;
use std::path::Path;
use std::time::Duration;

use shakedown_tracer::{Pid, Startup, procfs};

use super::Member;
use super::numbering::{Numbers, stale_numbers};
use super::roles::{file_name, identify};
use crate::{Job, Streams};
use shakedown_evidence::{End, Process, Role, Sender};

/// Among processes that ended alike, this many of the first and of the last are remembered.
const MOST_ALIKE: usize = 1_500;

/// How a process ended, so that a crowd of one kind cannot push out one of another.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum EndKind {
    Uneventful,
    Cited,
    Failed,
    FailedAndCited,
    Stopped,
    Crashed,
}

#[derive(Clone, Default)]
struct EndedAlike {
    count: usize,
    /// The ids of the latest processes, once [`MOST_ALIKE`] have ended before them.
    latest: VecDeque<usize>,
}

#[derive(Clone)]
pub struct Tree {
    members: BTreeMap<usize, Member>,
    living: BTreeMap<Pid, usize>,
    ended: BTreeMap<EndKind, EndedAlike>,
    next_id: usize,
}

impl EndKind {
    fn of(member: &Member) -> Self {
        let record = &member.record;
        let by_a_fault = matches!(record.ended_by, Some(Sender::Fault(_)));
        match (record.end, member.cited) {
            _ if record.role != Role::Helper && (record.crash.is_some() || by_a_fault) => {
                Self::Crashed
            }
            _ if record.ended_by.is_some() => Self::Stopped,
            (End::Exited(0), false) if !member.started_program => Self::Uneventful,
            (End::Exited(0), _) => Self::Cited,
            (_, false) => Self::Failed,
            (_, true) => Self::FailedAndCited,
        }
    }
}

impl Tree {
    /// Until it executes the command, the root does a shell's work, in the harness's memory.
    pub fn new(root: Pid, job: &Job) -> Self {
        let record = Process {
            name: job
                .argv
                .first()
                .map(Path::new)
                .map(file_name)
                .unwrap_or_default(),
            role: Role::Wrapper,
            shell: true,
            ..Process::default()
        };
        let mut member = Member::new(record, root);
        member.shares_memory = true;
        // A number that the command is started with belongs to a launcher around the harness. That
        // counts only when the harness is that launcher's task, as in `srun shakedown exec …`.
        if matches!(job.streams, Streams::Capture { .. }) {
            member.numbers = Numbers::read(|name| Some(job.env.get(OsStr::new(name))?));
        }
        Self {
            members: [(0, member)].into(),
            living: [(root, 0)].into(),
            ended: BTreeMap::new(),
            next_id: 1,
        }
    }

    pub fn get(&self, pid: Pid) -> Option<&Member> {
        self.members.get(self.living.get(&pid)?)
    }

    pub fn get_mut(&mut self, pid: Pid) -> Option<&mut Member> {
        self.members.get_mut(self.living.get(&pid)?)
    }

    /// The last process that had this pid, even if it has ended.
    pub fn last_known(&self, pid: Pid) -> Option<&Member> {
        self.members.values().rev().find(|member| member.pid == pid)
    }

    /// The living process that executed what this one is a fork of.
    pub fn origin_of<'a>(&'a self, fork: &'a Member) -> Option<&'a Member> {
        let origin = self.line_of(fork).skip(1).find(|it| it.executed)?;
        (self.living.get(&origin.pid) == Some(&origin.record.id)).then_some(origin)
    }

    /// A process and those above it, living or not.
    pub fn line_of<'a>(&'a self, member: &'a Member) -> impl Iterator<Item = &'a Member> {
        successors(Some(member), |it| self.members.get(&it.record.parent?))
    }

    pub fn living(&self) -> impl Iterator<Item = &Member> {
        self.living.values().filter_map(|id| self.members.get(id))
    }

    /// The id by which the evidence can refer to a process.
    pub fn cite(&mut self, pid: Pid) -> usize {
        self.get_mut(pid).map_or(0, |member| {
            member.cited = true;
            member.record.id
        })
    }

    pub fn fork(&mut self, parent: Option<Pid>, child: Pid, shares_memory: bool) {
        let id = self.next_id;
        let orphan = || {
            let role = Role::Helper;
            Member::new(
                Process {
                    id,
                    role,
                    ..Process::default()
                },
                child,
            )
        };
        let parent = parent.and_then(|parent| self.get(parent));
        let mut member = parent.map_or_else(orphan, |parent| parent.fork(id, child));
        member.shares_memory = shares_memory;
        self.members.insert(id, member);
        self.living.insert(child, id);
        self.next_id += 1;
    }

    /// Notes a new program, and returns whether a rank or the command itself begins with it.
    pub fn exec(&mut self, pid: Pid, startup: &mut Startup, job: &Job, now: Duration) -> bool {
        let executable = fs::read_link(procfs::path(pid, "exe")).unwrap_or_default();
        let Some(before) = self.get(pid) else {
            return false;
        };
        let new = identify(before, startup, &executable, job);
        let is_command = before.record.parent.is_none() && !before.executed;
        let begins_rank = new.role != Role::Launcher
            && (is_command || before.role() == Role::Launcher || new.rank != before.record.rank);

        if new.numbers_ranks || new.role == Role::Launcher && job.ranks.is_some() {
            for name in stale_numbers(new.name == "torchrun") {
                if startup.variable(name).is_some() {
                    startup.remove_variable(name);
                }
            }
        }
        // What a shell wrote before it became the program is not the program's.
        if before.cited && before.executed && new.role != before.role() {
            let former = before.record.id;
            self.fork(Some(pid), pid, false);
            self.members
                .entry(former)
                .and_modify(|former| former.end(End::Exited(0), now));
        }
        let Some(member) = self.get_mut(pid) else {
            return false;
        };
        let record = &mut member.record;
        (record.name, record.role, record.shell) = (new.name, new.role, new.shell);
        (record.arguments, member.compiles) = (new.arguments, new.compiles);
        let input = fs::read_link(procfs::path(pid, "fd/0")).unwrap_or_default();
        record.reads_a_pipe = new.rank.is_none() && input.to_string_lossy().starts_with("pipe:");
        (record.rank, member.local_ranks) = (new.rank, new.local_ranks);
        (member.executable, member.numbers_ranks) = (executable, new.numbers_ranks);
        (member.executed, member.shares_memory, member.emulated) = (true, false, false);
        member.ranks = new.ranks;
        member.numbers = Numbers::read(|name| startup.variable(name));
        member.loader.take();

        let mut above = member.record.parent;
        while let Some(ancestor) = above.and_then(|id| self.members.get_mut(&id)) {
            ancestor.started_program = true;
            ancestor.started_launcher |= new.role == Role::Launcher;
            above = ancestor.record.parent;
        }
        begins_rank
    }

    pub fn end(&mut self, pid: Pid, end: End, now: Duration) {
        let Some(member) = self.get_mut(pid) else {
            return;
        };
        member.end(end, now);
        let (id, kind) = (member.record.id, EndKind::of(member));
        self.living.remove(&pid);
        let alike = self.ended.entry(kind).or_default();
        alike.count += 1;
        if alike.count > MOST_ALIKE && id != 0 {
            alike.latest.push_back(id);
        }
        if alike.latest.len() > MOST_ALIKE
            && let Some(oldest) = alike.latest.pop_front()
        {
            self.members.remove(&oldest);
        }
    }

    /// Every process, with a wrapper that started nothing now known to have been the program.
    pub fn finish(self, job: &Job) -> impl Iterator<Item = Member> {
        let mut scripts = HashSet::new();
        self.members.into_values().map(move |mut member| {
            let is_script = match member.record.parent {
                Some(parent) if !member.executed => scripts.contains(&parent),
                // `env` and `timeout` that could not start the program are no scripts.
                _ => !member.started_program && member.record.shell,
            };
            if is_script && member.role() == Role::Wrapper && job.under_test.is_empty() {
                member.record.role = Role::Program;
                scripts.insert(member.record.id);
            }
            member
        })
    }
}
