//! One fault's view of the run. Whatever meets a fault asks here whether it strikes.
//!
//! The answers are always "no" in a rehearsal, though the counts go up as if they were "yes".
//! So an injector that changes nothing without a "yes" needs no code for rehearsals.

use std::fmt::Display;

use shakedown_tracer::{Pid, Stopped};
use shakedown_wire::FaultId;

use crate::gate::Gate;
use crate::run_state::RunState;
use shakedown_evidence::{Encounter, Role, Site};

pub struct FaultHandle<'a, 'job> {
    pub id: FaultId,
    gate: &'a mut Gate,
    pub run: &'a mut RunState<'job>,
}

/// The process or thread that meets a fault. A first hit gets a backtrace only if it is a stopped
/// thread.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    pid: Pid,
    thread: Option<&'a Stopped>,
}

impl From<Pid> for Subject<'_> {
    fn from(pid: Pid) -> Self {
        Self { pid, thread: None }
    }
}

impl<'a> From<&'a Stopped> for Subject<'a> {
    fn from(thread: &'a Stopped) -> Self {
        Self {
            pid: thread.pid(),
            thread: Some(thread),
        }
    }
}

impl<'a, 'job> FaultHandle<'a, 'job> {
    pub fn of(id: FaultId, gates: &'a mut [Gate], run: &'a mut RunState<'job>) -> Option<Self> {
        let gate = gates.get_mut(id.0)?;
        Some(Self { id, gate, run })
    }

    /// Whether the fault is in force for this process, or in a rehearsal would be.
    pub fn is_open(&self, pid: Pid) -> bool {
        self.rank_of(pid)
            .is_some_and(|rank| self.gate.is_open(rank))
    }

    /// Whether the fault is in force in this rank, even for a launcher.
    pub fn is_open_in(&self, rank: u32) -> bool {
        self.gate.is_open(rank)
    }

    /// Whether the next call of this process to reach the fault would be struck.
    pub fn is_due(&self, pid: Pid) -> bool {
        self.rank_of(pid).is_some_and(|rank| self.gate.is_due(rank))
    }

    pub fn has_happened(&self, pid: Pid) -> bool {
        self.rank_of(pid)
            .is_some_and(|rank| self.gate.has_happened(rank))
    }

    pub fn is_real(&self) -> bool {
        !self.run.job.rehearsal
    }

    /// Counts a call whose result the fault would change, and returns whether to change it.
    pub fn strikes<'t>(
        &mut self,
        who: impl Into<Subject<'t>>,
        call: &str,
        object: impl Display,
    ) -> bool {
        let who = who.into();
        let admitted = self
            .rank_of(who.pid)
            .is_some_and(|rank| self.gate.admit(rank));
        if admitted && let Some(thread) = who.thread {
            self.survey(thread, call, &object);
        }
        admitted && self.hits(who, call, object)
    }

    fn survey(&mut self, thread: &Stopped, call: &str, object: &dyn Display) {
        let (Some(sites), Some(member)) = (&mut self.gate.sites, self.run.tree.get(thread.pid()))
        else {
            return;
        };
        let site = Site {
            object: object.to_string(),
            ..sites.count(member.rank(), call)
        };
        if member.role() == Role::Program && !sites.note(site, thread, &mut self.run.symbols) {
            self.run
                .gap("there are too many call sites to survey".into(), false);
        }
    }

    /// Counts a hit that the schedule has no say in, and returns whether to carry it out.
    pub fn hits<'t>(
        &mut self,
        who: impl Into<Subject<'t>>,
        call: &str,
        object: impl Display,
    ) -> bool {
        let who = who.into();
        self.gate.encounters.hits += 1;
        if self.gate.encounters.first_hit.is_none() {
            self.gate.encounters.first_hit = Some(self.encounter(who.pid, call, &object));
            let emulated = self
                .run
                .tree
                .get(who.pid)
                .is_some_and(|member| member.emulated);
            if let Some(thread) = who.thread.filter(|_| self.is_real() && !emulated) {
                self.gate.first_hit_walk = self.run.symbols.walk(thread, thread.registers());
            }
        }
        self.is_real()
    }

    /// Counts a question whose answer would reveal the fault, and returns whether to reveal it.
    pub fn answers(&mut self, pid: Pid, call: &str, object: impl Display) -> bool {
        self.gate.encounters.inquiries += u64::from(self.is_open(pid));
        self.tells(pid, call, object)
    }

    /// Counts a notice that the process did not ask for, and returns whether to give it.
    pub fn tells(&mut self, pid: Pid, call: &str, object: impl Display) -> bool {
        if !self.is_open(pid) {
            return false;
        }
        self.gate.encounters.notices += 1;
        if self.gate.encounters.first_notice.is_none() {
            self.gate.encounters.first_notice = Some(self.encounter(pid, call, &object));
        }
        self.is_real()
    }

    /// Returns `None` for a launcher, which meets no fault.
    fn rank_of(&self, pid: Pid) -> Option<u32> {
        let member = self.run.tree.get(pid)?;
        (member.role() != Role::Launcher).then(|| member.rank())
    }

    fn encounter(&mut self, pid: Pid, call: &str, object: &dyn Display) -> Encounter {
        Encounter {
            process: self.run.tree.cite(pid),
            at: self.run.now(),
            call: call.into(),
            object: object.to_string(),
            backtrace: Vec::new(),
        }
    }
}
