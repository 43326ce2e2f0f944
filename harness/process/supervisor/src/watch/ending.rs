//! The end of a run: where a hang is stuck, the clearing up, and the evidence.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use shakedown_tracer::{CodeAddress, Event, Pid, Place, Stopped};

use super::Abort;
use super::events::Watch;
use crate::run_state::RunState;
use crate::sites::Sites;
use shakedown_evidence::{Evidence, Frame, Gap, Role, Sender, Site, StuckThread};

/// How many threads of a process, and of the run, get a backtrace at a timeout.
const MOST_THREADS: (usize, usize) = (64, 512);

/// A thread that does not stop in this time is where no signal reaches it.
const TIME_TO_STOP: Duration = Duration::from_secs(2);

/// A killed process that does not die in this time is given up.
const TIME_TO_DIE: Duration = Duration::from_secs(10);

impl Watch<'_> {
    /// Stops the threads for good, and notes where each one was.
    pub fn survey_threads(&mut self) -> Result<(), Abort> {
        let run = &mut self.run;
        // The parent of a `vfork` child cannot stop, and has nothing to show.
        let lenders = run.tree.living().filter(|member| member.shares_memory);
        let lenders: HashSet<_> = lenders.filter_map(|member| member.record.parent).collect();
        let processes = run.tree.living().filter(|member| {
            member.role() != Role::Launcher && !lenders.contains(&member.record.id)
        });
        let threads = processes.flat_map(|member| {
            let threads = run.tracer.threads_of(member.pid);
            threads.into_iter().take(MOST_THREADS.0)
        });
        let mut wanted: HashSet<Pid> = threads.take(MOST_THREADS.1).collect();

        for held in &self.held {
            note_stuck(&held.entry, &mut wanted, run);
        }
        for exit in &self.held_returns {
            note_stuck(exit, &mut wanted, run);
        }
        for thread in self
            .injectors
            .iter()
            .flat_map(|it| it.injector.kept_threads())
        {
            note_stuck(thread, &mut wanted, run);
        }
        for &tid in &wanted {
            run.tracer.pause(tid);
        }
        let deadline = Instant::now() + TIME_TO_STOP;
        while !wanted.is_empty() {
            let run = &mut self.run;
            match run.tracer.next(Some(deadline))? {
                Event::Deadline | Event::Finished => break,
                Event::Entry(entry) => note_stuck(&entry, &mut wanted, run),
                Event::Exit(exit) => note_stuck(&exit, &mut wanted, run),
                Event::Paused(thread) | Event::Exec(thread) | Event::Signal(thread, _) => {
                    note_stuck(&thread, &mut wanted, run);
                }
                other => self.handle(other),
            }
            wanted.retain(|&tid| self.run.tracer.process_of(tid).is_some());
        }
        Ok(())
    }

    pub fn clear_up(&mut self) -> Result<(), Abort> {
        let living: Vec<_> = self.run.tree.living().map(|member| member.pid).collect();
        for pid in living {
            self.run.signal(pid, libc::SIGKILL, Sender::Supervisor);
        }
        self.run.tracer.kill_all();
        let deadline = Instant::now() + TIME_TO_DIE;
        loop {
            match self.run.tracer.next(Some(deadline))? {
                Event::Finished => return Ok(()),
                Event::Deadline => break,
                event @ Event::Fork { child, .. } => {
                    self.handle(event);
                    self.run.signal(child, libc::SIGKILL, Sender::Supervisor);
                }
                event @ (Event::Exiting(..) | Event::Ended(..)) => self.handle(event),
                _ => {}
            }
        }
        let what = "a process outlived SIGKILL: a mount or a device of this machine is stuck";
        self.run.gap(what.into(), false);
        Ok(())
    }

    pub fn into_evidence(self) -> Evidence {
        let RunState {
            job,
            tree,
            symbols,
            mut evidence,
            ..
        } = self.run;
        let mut namer = symbols.namer();
        let mut name = |walk: &[CodeAddress]| namer(walk).into_iter().map(frame).collect();

        let members = tree.finish(job);
        evidence.processes = members.map(|member| member.named(&mut name)).collect();
        for gate in self.gates {
            let mut encounters = gate.named(&mut name);
            for (site, walk) in gate.sites.into_iter().flat_map(Sites::into_found) {
                encounters.sites.push(Site {
                    backtrace: name(&walk),
                    ..site
                });
            }
            evidence.faults.push(encounters);
        }
        self.lines.finish(&mut evidence);
        // Without a fault, as in a scenario's `setup`, a task may run wherever it likes.
        let escape = (self.census.shortfall(&evidence)).or_else(|| self.tripwire?.alarm());
        let escape = escape.filter(|_| !job.faults.is_empty());
        evidence.gaps.extend(escape.map(|what| Gap {
            what,
            tolerable: false,
        }));
        evidence
    }
}

fn note_stuck(thread: &Stopped, wanted: &mut HashSet<Pid>, run: &mut RunState<'_>) {
    if wanted.remove(&thread.tid())
        && let Some(member) = run.tree.get_mut(thread.pid())
    {
        let stuck = StuckThread {
            call: thread.registers().call().map(|call| call.name().into()),
            backtrace: Vec::new(),
        };
        let walk = (!member.emulated).then(|| run.symbols.walk(thread, thread.registers()));
        // The main thread comes first.
        let place = if thread.tid() == thread.pid() {
            0
        } else {
            member.stuck_walks.len()
        };
        member.record.stuck.insert(place, stuck);
        member.stuck_walks.insert(place, walk.unwrap_or_default());
    }
}

pub fn frame(place: Place) -> Frame {
    Frame {
        function: place.function,
        file: place.file,
        line: place.line,
        object: place.object,
        offset: place.offset,
    }
}
