//! What did a run that would pass leave behind?

use shakedown_evidence::{Hazard, Outcome, Run};

use crate::account::account;
use crate::compare::{self, Extent, Weight};
use crate::ending::ending;
use crate::rules::{Case, blocking_gap};
use crate::speech::likeness;
use crate::wording::{CACHE, LOG, Wording};
use crate::{Pending, Verdict};

/// Up to this many restarts after a control show what a second run does differently.
const MOST_RESTARTS: usize = 3;

impl Case<'_> {
    /// The verdict, if the command does worse in what the run left than in what a control leaves.
    pub fn next_run(&self) -> Result<Option<Verdict>, Pending> {
        let is_replaced = self.expectation.then.is_some() || self.expectation.resumes;
        let changes = &self.run.trace.changes;
        let is_untouched =
            self.run.files.is_empty() && changes.values().all(|it| it.refused && !it.cut);
        if is_replaced || is_untouched || self.left_what_the_control_did() {
            return Ok(None);
        }
        let restart = self.runs.restart.as_deref().ok_or(Pending::Restart)?;
        if self.flaw_in(restart, &[])?.is_none() {
            return Ok(None);
        }
        // A program may refuse to overwrite its output, or go on from where it was.
        let references = Vec::from_iter(self.runs.control_restarts.iter().map(|run| &**run));
        let fails = |run: &&Run| {
            account(&ending(
                self.expectation,
                &run.trace,
                Some(&self.control.trace),
            ))
            .is_some()
        };
        match references.len() {
            0 => Err(Pending::ControlRestarts(1)),
            _ if references.iter().any(fails) => Ok(None),
            count => match self.flaw_in(restart, &references)? {
                Some(_) if count < MOST_RESTARTS && !fails(&restart) => {
                    Err(Pending::ControlRestarts(MOST_RESTARTS))
                }
                flaw => Ok(flaw.map(|(outcome, how)| {
                    Verdict::new(
                        outcome,
                        format!("in what it left, the next run with no fault {how}"),
                    )
                })),
            },
        }
    }

    /// Folders are not listed among a run's files, and one may be a lock, so it must have made none.
    fn left_what_the_control_did(&self) -> bool {
        let (run, control) = (self.run, self.control);
        let contents = |run: &'_ Run| {
            Vec::from_iter(
                run.files
                    .iter()
                    .map(|(name, file)| (name.clone(), file.content.clone())),
            )
        };
        let mut changes = run.trace.changes.iter();
        changes.all(|(name, _)| run.files.contains_key(name))
            && run.removed == control.removed
            && contents(run) == contents(control)
    }

    /// What it had before the fault must still be there, or have been replaced whole.
    pub fn destruction(&self) -> Option<String> {
        static CHECKPOINT: Wording = Wording::new("che?c?kp|chk|cpt|restart|rst|state|snap|epoch");
        static SAVES: Wording = Wording::new("sav|checkpoint|writ|dump");
        let (run, control) = (self.run, self.control);
        let matters = |name: &str| !CACHE.is_in(name) && !LOG.is_in(name);
        let changes = || run.trace.changes.iter().filter(|(name, _)| matters(name));
        let is_input =
            |name: &String| !control.files.contains_key(name) && !control.removed.contains(name);
        let is_whole = |name: &String| {
            let is_cut = run.trace.changes.get(name).is_some_and(|it| it.cut);
            run.files.get(name).is_some_and(|file| {
                let is_right = control
                    .files
                    .get(name)
                    .is_some_and(|it| it.content == file.content);
                file.content.size > 0 && (!is_cut || is_right)
            })
        };
        let is_like =
            |other: &str, name: &str| likeness(other, "").starts_with(&likeness(name, ""));
        let rank = |name: &str| run.trace.process(run.trace.changes.get(name)?.writer)?.rank;
        // A file may be kept under a longer name while the next is written. Numbered files stand
        // in for each other only as one rank's checkpoints, or where healthy runs rotate them too.
        let is_replaced = |name: &str, is_rotated: bool| {
            let is_series = is_rotated || CHECKPOINT.is_in(name);
            run.files.keys().any(|other| {
                let is_copy = other
                    .strip_prefix(name)
                    .is_some_and(|it| !it.starts_with(char::is_numeric));
                is_whole(other)
                    && (is_copy
                        || is_series
                            && is_like(other, name)
                            && rank(name).is_none_or(|it| rank(other) == Some(it)))
            })
        };
        let is_stopped = self.was_hit_by(Hazard::Stops);
        let mut late = run
            .files
            .iter()
            .filter(|(name, _)| run.trace.changes.get(*name).is_some_and(|it| it.is_late));
        if let Some(name) = run
            .removed
            .iter()
            .find(|name| is_input(name) && matters(name) && !is_replaced(name, false))
        {
            Some(format!("it removed {name}, which was there before it"))
        } else if let Some((name, _)) = changes().find(|(name, change)| {
            change.destroyed
                && (change.cut || control.files.keys().any(|it| is_like(it, name)))
                && !is_replaced(name, !control.files.contains_key(*name))
        }) {
            Some(format!(
                "it destroyed {name}, and left no whole file in its place"
            ))
        } else if let Some((name, _)) = run.files.iter().find(|(name, file)| {
            is_input(name)
                && matters(name)
                && file.replaced.is_some_and(|size| {
                    file.content.size < size && (!is_stopped || file.content.size == 0)
                })
        }) {
            Some(format!("it cut {name}, which was there before it"))
        } else if is_stopped
            && late.clone().all(|(_, file)| file.content.size == 0)
            && self.new.iter().any(|line| SAVES.is_in(line))
        {
            late.next()
                .map(|(name, _)| format!("it said that it saves its state, and left {name} empty"))
        } else {
            None
        }
    }

    /// How a restart does worse than the controls and `references` do.
    fn flaw_in(
        &self,
        restart: &Run,
        references: &[&Run],
    ) -> Result<Option<(Outcome, String)>, Pending> {
        let trace = &restart.trace;
        let failure = account(&ending(self.expectation, trace, Some(&self.control.trace)));
        if let Some(gap) = blocking_gap(trace, Some(&self.control.trace), failure.is_some()) {
            return Ok(Some((
                Outcome::Unsupported,
                format!("could not be tried: {}", gap.what),
            )));
        } else if let Some(how) = failure {
            let said = trace
                .lines
                .last()
                .map(|line| format!(": {}", line.text))
                .unwrap_or_default();
            return Ok(Some((Outcome::Damaged, format!("fails: {how}{said}"))));
        }
        let healthy = [&self.controls, references].concat();
        let standard = self.standard(Extent::Finals);
        let found = match (&self.expectation.result, references) {
            (Some(result), _) => {
                let flaws = healthy
                    .iter()
                    .map(|it| compare::declared::compare(result, it, restart));
                let flaws = flaws.collect::<Result<Option<Vec<_>>, _>>()?;
                flaws.map(|mut flaws| (Weight::Plain, flaws.swap_remove(0)))
            }
            (None, []) => self
                .differs(restart, &standard)?
                .map(|it| (it.weight, it.what)),
            (None, _) => {
                compare::output(&healthy, restart, &standard)?.map(|it| (it.weight, it.what))
            }
        };
        // What cannot be compared is no worse than it would be after a control.
        let found = found.filter(|(weight, _)| *weight > Weight::Doubt);
        Ok(found.map(|(_, what)| (Outcome::Damaged, format!("goes wrong: {what}"))))
    }
}
