//! The table of outcomes, row by row.

use std::collections::HashSet;

use shakedown_evidence::{
    Applied, Evidence, Expectation, Gap, Hazard, Outcome, Process, Role, Run, Runs, Sender, Trial,
};
use shakedown_faults::Words;

use crate::account::{account, fate_of_the_first_hit, helpers_deaths};
use crate::compare::declared::selected;
use crate::ending::{Ending, ending, ending_of_survivors, failure_in_both, went_on};
use crate::speech::{self, Said};
use crate::{Pending, Verdict, uncaught};

/// A faulted run, with all that it is judged against.
pub struct Case<'a> {
    pub expectation: &'a Expectation,
    pub faults: &'a [Applied],
    pub runs: &'a Runs<std::sync::Arc<Run>>,
    pub controls: Vec<&'a Run>,
    pub control: &'a Run,
    pub run: &'a Run,
    /// The words of the faults that the run met.
    pub words: Vec<Words>,
    pub said: Vec<Said<'a>>,
    /// The texts of the lines that the control has none like.
    pub new: Vec<String>,
    pub status_lines: HashSet<&'a str>,
}

pub fn judge(trial: &Trial) -> Result<Verdict, Pending> {
    if let Some(obstacle) = &trial.obstacle {
        return Ok(Verdict::new(obstacle.outcome, &obstacle.reason));
    }
    let (expectation, runs) = (&trial.expectation, &trial.runs);
    let controls = Vec::from_iter(runs.controls.iter().map(|run| &**run));
    if let Some(verdict) = controls.iter().find_map(|run| control(expectation, run)) {
        return Ok(verdict);
    }
    let (Some(&control), Some(run)) = (controls.first(), runs.faulted.as_deref()) else {
        return Err(Pending::Controls(1));
    };
    let said = speech::of(run, control);
    let met = trial
        .faults
        .iter()
        .zip(&run.trace.faults)
        .filter(|(_, met)| met.hits + met.notices > 0);
    let new = said
        .iter()
        .filter(|it| it.is_new)
        .map(|it| it.text.to_string())
        .collect();
    let words = met.map(|(applied, _)| applied.fault.words()).collect();
    Case {
        status_lines: speech::status_lines(controls.iter().copied().chain([run]), control),
        expectation,
        faults: &trial.faults,
        runs,
        controls,
        control,
        run,
        words,
        said,
        new,
    }
    .verdict()
}

/// What stops a control from serving, if anything does.
pub fn control(expectation: &Expectation, control: &Run) -> Option<Verdict> {
    let run = &control.trace;
    let ending = ending(expectation, run, None);
    let failure = account(&ending).map(|how| format!("without the fault, {how}"));
    let failure = failure.or_else(|| nothing_to_judge(expectation, control));
    Some(match blocking_gap(run, None, failure.is_some()) {
        Some(gap) => Verdict::new(Outcome::Unsupported, &gap.what),
        None => Verdict {
            culprit: ending.culprit(),
            ..Verdict::new(Outcome::ControlFailed, failure?)
        },
    })
}

fn nothing_to_judge(expectation: &Expectation, control: &Run) -> Option<String> {
    if expectation.has_under_test
        && control
            .trace
            .processes
            .iter()
            .all(|it| it.role != Role::Program)
    {
        return Some("nothing that `under-test` names was started".into());
    }
    let lack =
        |label: &str, why: &str| format!("`result` names {label}, and without the fault {why}");
    let mut patterns = expectation.result.iter().flat_map(|result| &result.lines);
    let unmatched =
        patterns.find(|it| selected(it, control).is_ok_and(|mut lines| lines.next().is_none()));
    let unmatched =
        unmatched.map(|it| lack(&format!("the output that matches `{it}`"), "there is none"));
    unmatched.or_else(|| {
        control
            .declared
            .iter()
            .find_map(|it| Some(lack(&it.label, it.content.as_ref().err()?)))
    })
}

impl Case<'_> {
    fn verdict(&self) -> Result<Verdict, Pending> {
        let (run, control) = (&self.run.trace, &self.control.trace);
        let mut verdict = self.conduct()?;
        let is_pass = matches!(verdict.outcome, Outcome::ClearError | Outcome::Recovered);
        let went_wrong = !matches!(verdict.outcome, Outcome::Recovered | Outcome::NotTriggered);
        if let Some(gap) = blocking_gap(run, Some(control), went_wrong) {
            return Ok(Verdict::new(Outcome::Unsupported, &gap.what));
        } else if went_wrong && verdict.outcome.is_verdict() && !run.met_a_fault() {
            verdict.outcome = Outcome::ControlFailed;
            verdict.reason = format!("it met no fault, and yet {}", verdict.reason);
        } else if (is_pass || verdict.outcome == Outcome::Unverified)
            && let Some(how) = self.destruction()
        {
            (verdict.outcome, verdict.reason, verdict.result) = (Outcome::Damaged, how, None);
        } else if matches!(verdict.outcome, Outcome::Crash | Outcome::VagueError)
            && let Some(how) = self.destruction()
        {
            // Declaring the habit would not make this run pass.
            (verdict.reason, verdict.habit) = (format!("{}; {how}", verdict.reason), None);
        } else if is_pass && let Some(damage) = self.next_run()? {
            (verdict.outcome, verdict.reason) = (damage.outcome, damage.reason);
        } else if is_pass && let Some(caveat) = &self.expectation.caveat {
            verdict.reason = format!("{caveat}, so it proves nothing that {}", verdict.reason);
            verdict.outcome = Outcome::Unverified;
        }
        self.allow_for_skipped_kernels(&mut verdict);
        verdict.notes.extend(helpers_deaths(run));
        if verdict.outcome.is_verdict() {
            verdict.unmet = self.unmet(&verdict)?;
        }
        Ok(verdict)
    }

    /// How the run itself went, whatever it left behind.
    fn conduct(&self) -> Result<Verdict, Pending> {
        let (run, control) = (&self.run.trace, &self.control.trace);
        let ending = ending(self.expectation, run, Some(control));
        if let Ending::Killed(victim) = ending
            && let Some(verdict) = self.answer_of_its_parent(victim)?
        {
            return Ok(verdict);
        }
        self.conduct_by(ending)
    }

    /// A memory limit kills one process, whose parent can say why or have the work done again.
    fn answer_of_its_parent(&self, victim: &Process) -> Result<Option<Verdict>, Pending> {
        let (run, control) = (&self.run.trace, &self.control.trace);
        let limits_memory = |it: &Hazard| matches!(it, Hazard::MemoryLimit(..));
        let is_over_the_limit = matches!(victim.ended_by, Some(Sender::Fault(id))
            if self.faults.get(id.0).is_some_and(|it| it.hazards.iter().any(limits_memory)));
        let outlived = |it: &Process| it.role != Role::Launcher && it.ended_by.is_none();
        let parent = victim.parent.and_then(|parent| run.process(parent));
        if !is_over_the_limit || !parent.is_some_and(outlived) {
            return Ok(None);
        }
        let verdict = self.conduct_by(ending_of_survivors(self.expectation, run, Some(control)))?;
        let mut last_words = run.lines.iter().filter(|it| it.process == victim.id);
        let is_answer = match verdict.outcome {
            Outcome::ClearError => {
                !last_words.any(|it| verdict.line.as_deref() == Some(it.text.trim()))
            }
            // The kill can come just after the victim's work, so only a further try shows anything.
            Outcome::Recovered | Outcome::Unverified => {
                let tries = |run: &Evidence| {
                    run.processes
                        .iter()
                        .filter(|it| it.name == victim.name)
                        .count()
                };
                tries(run) > tries(control)
            }
            _ => false,
        };
        Ok(is_answer.then_some(verdict))
    }

    fn conduct_by(&self, mut ending: Ending<'_>) -> Result<Verdict, Pending> {
        let (run, control) = (&self.run.trace, &self.control.trace);
        // A script that tries one thing, fails, and takes another way may have recovered.
        if let Ending::Failed(_, Some(step)) = ending
            && let Some(is_another_way) = went_on(self.expectation, step, self.run, self.control)
            && (is_another_way || self.success()?.outcome == Outcome::Recovered)
        {
            ending = Ending::Succeeded;
        }
        let has_failed = !matches!(ending, Ending::Succeeded);
        let reading = uncaught::read(self, has_failed);
        let is_stopped = self.was_hit_by(Hazard::Stops);
        let cause = match has_failed || is_stopped {
            true => self.cause(&reading.messages)?,
            false => Err(String::new()),
        };
        let how = account(&ending).unwrap_or("it claimed success".into());
        let mut verdict = match (&ending, &cause) {
            (Ending::Hang, _) => Verdict::new(
                Outcome::Hang,
                format!("{how}{}", fate_of_the_first_hit(run)),
            ),
            (Ending::Killed(_), _) => Verdict::new(Outcome::Killed, how),
            (Ending::Crashed(_), _) => Verdict::new(Outcome::Crash, how),
            _ if reading.uncaught.is_some() => Verdict::new(
                Outcome::Crash,
                format!("{how} after a panic or a traceback"),
            ),
            (Ending::Failed(..), Ok(_)) => Verdict::new(Outcome::ClearError, how),
            (Ending::Failed(..), Err(lack)) => {
                Verdict::new(Outcome::VagueError, format!("{how}, and {lack}"))
            }
            (Ending::Succeeded, Ok(_)) => {
                Verdict::new(Outcome::ClearError, "it stopped within the grace")
            }
            (Ending::Succeeded, Err(_)) => {
                match failure_in_both(self.expectation, run, control).and_then(|it| account(&it)) {
                    Some(how) => {
                        Verdict::new(Outcome::ControlFailed, format!("without the fault, {how}"))
                    }
                    None => self.success()?,
                }
            }
        };
        verdict.culprit = ending.culprit();
        if verdict.outcome == Outcome::Crash && cause.is_ok() {
            verdict.habit = match &reading.uncaught {
                Some(uncaught) => uncaught.kind.clone(),
                None => ending.is_abort().then(|| "abort".into()),
            };
        }
        if verdict.outcome == Outcome::VagueError && run.words_lost {
            let note =
                "it printed too many different lines to keep; some in the middle were not read";
            verdict.notes.push(note.into());
        }
        let is_vague = verdict.outcome == Outcome::VagueError;
        let raised = reading.raised.as_ref().filter(|_| is_vague);
        let uncaught = reading.uncaught.as_ref().or(raised);
        verdict.place = uncaught.and_then(|it| it.place.clone());
        // The exception ended the run, so it comes before an earlier line that names the cause too.
        let exception = uncaught.map(|it| it.said.text.to_string());
        let is_telling = |line: &String| self.words.iter().any(|it| it.mentions(line));
        let telling = exception.clone().filter(is_telling);
        let line = telling.or(cause.ok()).or(exception);
        let line = line.or_else(|| {
            self.nearest(&reading.messages)
                .filter(|_| verdict.outcome != Outcome::NotTriggered)
        });
        verdict.line = line.map(|line| line.trim().into());
        Ok(verdict)
    }
}

/// A tolerable gap matters when the program then failed, unless the control showed that it can
/// do without.
pub fn blocking_gap<'a>(
    run: &'a Evidence,
    control: Option<&Evidence>,
    failed: bool,
) -> Option<&'a Gap> {
    let is_new = |gap: &Gap| control.is_none_or(|control| !control.gaps.contains(gap));
    let fatal = run.gaps.iter().find(|gap| !gap.tolerable);
    fatal.or_else(|| run.gaps.iter().rfind(|gap| failed && is_new(gap)))
}
