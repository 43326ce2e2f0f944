//! The agent of one rank.

use std::collections::BTreeSet;
use std::path::Path;
use std::time::Duration;
use std::{env, fs, io};

use shakedown_evidence::{End, Evidence, Gap, Line};
use shakedown_supervisor::{Coordinator, Job, Orders, Streams};
use shakedown_wire::FaultId;

use crate::board::{Board, Message, Messages};
use crate::journal::{Account, Journal};
use crate::merge::tells_of_an_abort;
use crate::placement;
use crate::step::signal_for_the_launcher;

pub const JOB: &str = "job.json";

/// How long an agent waits for the others to answer.
pub const PATIENCE: Duration = Duration::from_secs(30);

struct Agent {
    board: Board,
    journal: Journal,
    account: Account,
    inbox: Inbox,
    /// The fault whose signal the launcher is to get too, until it has struck here.
    warns_the_launcher: Option<usize>,
}

/// What an agent has heard from the others, and answered.
struct Inbox {
    rank: u32,
    faults: usize,
    begun: BTreeSet<usize>,
    roll_calls: usize,
}

/// Runs this process's rank of the job in `shared`, and returns how the rank ended.
pub fn serve(shared: &Path) -> io::Result<End> {
    let job: Job = serde_json::from_slice(&fs::read(shared.join(JOB))?)?;
    let env = placement::environment(&job.env, env::vars_os().collect());
    let place =
        placement::place(&env).ok_or_else(|| io::Error::other("the launcher gave it no rank"))?;
    let host = fs::read_to_string("/proc/sys/kernel/hostname").unwrap_or_default();
    let mut agent = Agent {
        board: Board::open(shared)?,
        journal: Journal::create(shared, place.rank)?,
        account: Account {
            rank: place.rank,
            ranks: place.ranks,
            host: env::var("SLURMD_NODENAME").unwrap_or_else(|_| host.trim().into()),
            ..Account::default()
        },
        warns_the_launcher: signal_for_the_launcher(&job).map(|(fault, _)| fault),
        inbox: Inbox {
            rank: place.rank,
            faults: job.faults.len(),
            begun: BTreeSet::new(),
            roll_calls: 0,
        },
    };
    let job = Job {
        local_ranks: placement::tasks_on_this_node(&env),
        env,
        streams: Streams::Inherit,
        timeout: None,
        scratch: agent.journal.folder().into(),
        ..job
    };
    agent.start_with_the_others()?;
    let evidence =
        shakedown_supervisor::run_with(&job, &mut agent).unwrap_or_else(|error| Evidence {
            end: End::Exited(125),
            gaps: vec![Gap {
                what: format!("the agent of rank {} failed: {error}", place.rank),
                tolerable: false,
            }],
            ..Evidence::default()
        });
    let end = evidence.end;
    agent.account.complete = true;
    agent.report(evidence)?;
    agent.board.post(Message::Done(place.rank))?;
    if end != End::Exited(0) {
        agent.call_the_roll()?;
    }
    Ok(end)
}

impl Agent {
    /// Waits for all agents, so that their clocks agree and no rank fails before another has a
    /// journal.
    fn start_with_the_others(&self) -> io::Result<()> {
        self.journal.replace(&self.account)?;
        self.board.post(Message::Ready(self.account.rank))?;
        let ranks = self.account.ranks;
        self.board.wait(Duration::MAX, |messages| {
            if messages.has(Message::Stop) {
                return Err(io::Error::other("the other ranks never started"));
            }
            Ok((0..ranks).all(|rank| messages.has(Message::Ready(rank))))
        })?;
        self.board.post(Message::Started)
    }
}

impl Inbox {
    /// Answers the faults that have begun, and the roll calls.
    fn answer(&mut self, board: &Board, messages: &Messages) -> io::Result<()> {
        for fault in 0..self.faults {
            if messages.has(Message::Begun(fault)) && self.begun.insert(fault) {
                board.post(Message::Heard(fault, self.rank))?;
            }
        }
        while messages.has(Message::Roll(self.roll_calls)) {
            board.post(Message::Present(self.roll_calls, self.rank))?;
            self.roll_calls += 1;
        }
        Ok(())
    }
}

impl Coordinator for Agent {
    fn report(&mut self, evidence: Evidence) -> io::Result<()> {
        self.account.evidence = evidence;
        self.journal.replace(&self.account)?;
        let faults = &self.account.evidence.faults;
        if let Some(fault) = self
            .warns_the_launcher
            .take_if(|it| faults.get(*it).is_some_and(|met| met.hits > 0))
        {
            self.board.post(Message::Struck(fault, self.account.rank))?;
        }
        Ok(())
    }

    fn report_line(&mut self, line: &Line) -> io::Result<()> {
        self.journal.append(line)?;
        if tells_of_an_abort(&line.text) {
            self.call_the_roll()?;
        }
        Ok(())
    }

    fn announce(&mut self, FaultId(fault): FaultId) -> io::Result<()> {
        let ranks = self.account.ranks;
        self.board.post(Message::Begun(fault))?;
        let all_heard = self.board.wait(PATIENCE, |messages| {
            // Another agent may be waiting for this one's answer at the same time.
            self.inbox.answer(&self.board, messages)?;
            let knows = |rank| {
                messages.has(Message::Heard(fault, rank)) || messages.has(Message::Done(rank))
            };
            Ok(messages.has(Message::Stop) || (0..ranks).all(knows))
        })?;
        all_heard
            .then_some(())
            .ok_or_else(|| io::Error::other("another agent does not answer"))
    }

    fn call_the_roll(&mut self) -> io::Result<()> {
        if self.account.missed.is_some() {
            return Ok(());
        }
        let call = self.board.read()?.roll_calls();
        self.board.post(Message::Roll(call))?;
        let mut silent = None;
        let is_over = self.board.wait(PATIENCE, |messages| {
            self.inbox.answer(&self.board, messages)?;
            let answered = |rank| {
                messages.has(Message::Present(call, rank)) || messages.has(Message::Done(rank))
            };
            silent = (0..self.account.ranks).find(|&rank| !answered(rank));
            Ok(silent.is_none() || messages.has(Message::Stop))
        })?;
        self.account.none_was_lost |= silent.is_none();
        self.account.missed = silent.filter(|_| !is_over);
        self.journal.replace(&self.account)
    }

    fn orders(&mut self) -> io::Result<Orders> {
        let messages = self.board.read()?;
        self.inbox.answer(&self.board, &messages)?;
        Ok(Orders {
            begun: self.inbox.begun.iter().copied().map(FaultId).collect(),
            stop: messages.has(Message::Stop),
        })
    }

    fn stop_with_the_others(&mut self) -> io::Result<()> {
        let Account { rank, ranks, .. } = self.account;
        self.board.post(Message::Done(rank))?;
        let all_done =
            |messages: &Messages| Ok((0..ranks).all(|rank| messages.has(Message::Done(rank))));
        // An agent that does not answer is reported as lost when the evidence is merged.
        self.board.wait(PATIENCE, all_done).map(drop)
    }
}
