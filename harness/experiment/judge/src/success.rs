//! A run claimed success: was the work done?

use std::collections::BTreeSet;

use shakedown_evidence::{Applied, Evidence, Hazard, Outcome, Run};

use crate::account::describe_end;
use crate::compare::{self, Difference, Extent, Standard, Weight, declared};
use crate::rules::Case;
use crate::wording::{CACHE, turns_to_the_cpu};
use crate::{Pending, Verdict, suggest};

/// This many healthy runs show what varies, before a difference that could be chance is held
/// against a run.
pub const MOST_CONTROLS: usize = 8;

impl Case<'_> {
    pub fn success(&self) -> Result<Verdict, Pending> {
        let (run, control) = (&self.run.trace, &self.control.trace);
        let wrong = |how| {
            Ok(Verdict::new(
                Outcome::WrongResult,
                format!("it claimed success, but {how}"),
            ))
        };
        if run.end != control.end {
            return wrong(format!(
                "it {} where the control {}",
                describe_end(run.end),
                describe_end(control.end)
            ));
        }
        if self.expectation.result.is_some() {
            match self.declared(self.run)? {
                Some(Ok(how)) => return wrong(how),
                Some(Err(verdict)) => return Ok(verdict),
                None => {}
            }
            if let Some(name) = self.stale_file() {
                let why = format!(
                    "it claimed success, but did not write {name}, and `result.command` may have read the old one"
                );
                let result = Some(format!("{{files: [{}]}}", serde_json::Value::from(name)));
                return Ok(Verdict {
                    result,
                    ..Verdict::new(Outcome::Unverified, why)
                });
            }
        } else if run.met_a_fault() {
            let (done, wanted) = (run.gpu_work, control.gpu_work);
            let mut notes = self
                .new
                .iter()
                .filter(|line| self.standard(Extent::Whole).is_note(line));
            let has_note = notes.clone().next().is_some();
            let is_less = done.launches < wanted.launches
                || done.finished < wanted.finished
                || done.copies < wanted.copies
                || done.graph_steps < wanted.graph_steps;
            let is_undone = is_less && !notes.any(|line| turns_to_the_cpu(line));
            let lost_gpu_work = is_undone && done.failed > wanted.failed;
            let standard = Standard {
                lost: lost_gpu_work
                    || self.was_hit_by(Hazard::Withholds)
                    || self.was_hit_by(Hazard::Stops),
                is_explained: has_note && !is_undone,
                ..self.standard(Extent::Whole)
            };
            let refused = "its GPU work was refused and never made good";
            let doubt = match self.differs(self.run, &standard)? {
                Some(found) if found.weight == Weight::Plain => return wrong(found.what),
                Some(found) if !lost_gpu_work => Some(found.what),
                _ if lost_gpu_work => {
                    Some(format!("{refused}, though its output does not show that"))
                }
                _ if is_less && !is_undone && !compare::has_a_result(self.control, "") => Some(
                    "its output holds no result to show that the CPU did the GPU's work".into(),
                ),
                _ => None,
            };
            if let Some(doubt) = doubt {
                self.need_controls(2)?;
                let result = suggest(&self.controls)?.map(|it| it.result);
                if lost_gpu_work && result.is_none() {
                    return wrong(refused.into());
                }
                let verdict = Verdict::new(
                    Outcome::Unverified,
                    format!("it claimed success, but {doubt}"),
                );
                let checker = || "{command: ./check-the-output}".into();
                return Ok(Verdict {
                    result: Some(result.unwrap_or_else(checker)),
                    ..verdict
                });
            }
        }
        Ok(if run.faults.iter().any(|met| met.hits > 0) {
            Verdict::new(
                Outcome::Recovered,
                "it met the fault, and gave the control's result",
            )
        } else if self
            .faults
            .iter()
            .zip(&run.faults)
            .any(|(fault, met)| met.notices > 0 && avoided(fault, met.inquiries, run, control))
        {
            Verdict::new(
                Outcome::Recovered,
                "it learnt of the fault, kept clear, and gave the control's result",
            )
        } else {
            Verdict::new(
                Outcome::NotTriggered,
                "it had no hit and nothing to avoid, so this says nothing of its error handling",
            )
        })
    }

    /// A file from before the run that the control wrote anew, and that a command could mistake
    /// for this run's result.
    fn stale_file(&self) -> Option<&str> {
        self.expectation
            .result
            .as_ref()
            .filter(|it| it.has_command)?;
        let rewritten = self
            .control
            .files
            .iter()
            .filter(|(_, file)| file.replaced.is_some());
        let mut names = rewritten.map(|(name, _)| name.as_str());
        names.find(|name| !self.run.files.contains_key(*name) && !CACHE.is_in(name))
    }

    pub fn was_hit_by(&self, hazard: Hazard) -> bool {
        let mut faults = self.faults.iter().zip(&self.run.trace.faults);
        faults.any(|(fault, met)| met.hits > 0 && fault.hazards.contains(&hazard))
    }

    pub fn standard(&self, extent: Extent) -> Standard<'_> {
        let runs = self.controls.iter().chain([&self.run]).copied();
        let runs = runs.chain(self.runs.restart.as_deref());
        Standard {
            extent,
            lost: false,
            is_explained: false,
            is_unordered: self.run.trace.processes.iter().any(|it| it.rank.is_some()),
            duration: runs.map(|run| run.trace.duration).max().unwrap_or_default(),
            words: &self.words,
            said: &self.new,
            status_lines: &self.status_lines,
        }
    }

    /// How a run's output differs from the controls', once there are enough of them to tell.
    pub fn differs(&self, run: &Run, standard: &Standard) -> Result<Option<Difference>, Pending> {
        let difference = compare::output(&self.controls, run, standard)?;
        match &difference {
            Some(found) if found.is_certain => self.need_controls(2)?,
            Some(_) => self.need_controls((2 * self.controls.len()).min(MOST_CONTROLS))?,
            None => {}
        }
        Ok(difference)
    }

    /// How a run's declared result differs, or the verdict if the controls' own differ too.
    pub fn declared(&self, run: &Run) -> Result<Option<Result<String, Verdict>>, Pending> {
        let result = self.expectation.result.clone().unwrap_or_default();
        if run.trace.streams_truncated && !result.lines.is_empty() {
            let why = "it printed more than can be kept, so its result is not known";
            return Ok(Some(Err(Verdict::new(Outcome::Unverified, why))));
        }
        let Some(how) = declared::compare(&result, self.control, run)? else {
            return Ok(None);
        };
        self.need_controls(2)?;
        let again = self.controls[self.controls.len() - 1];
        Ok(Some(
            match declared::compare(&result, self.control, again)? {
                Some(how) => Err(Verdict::new(
                    Outcome::ControlFailed,
                    format!("its result changes without the fault: {how}"),
                )),
                None => Ok(how),
            },
        ))
    }

    /// Controls from before the run may all have printed the same date. One from after it has not.
    fn need_controls(&self, count: usize) -> Result<(), Pending> {
        let latest = self.runs.restart.as_deref().unwrap_or(self.run).serial;
        let has_a_later = self.controls.iter().any(|it| it.serial > latest);
        (self.controls.len() >= count && has_a_later)
            .then_some(())
            .ok_or(Pending::Controls(count))
    }
}

/// Whether a notice made the program keep clear of what the control ran into.
fn avoided(fault: &Applied, inquiries: u64, run: &Evidence, control: &Evidence) -> bool {
    let ranks = |run: &Evidence| BTreeSet::from_iter(run.processes.iter().filter_map(|it| it.rank));
    let left_the_gpu = run.devices.is_empty() && !control.devices.is_empty();
    left_the_gpu
        || fault.hazards.iter().any(|&hazard| match hazard {
            // The peak is of all ranks and all times, so it must have come down to speak for one.
            Hazard::MemoryLimit(bytes, measure) => {
                control.peak_memory.by(measure) > bytes
                    && (run.peak_memory.by(measure) <= bytes || fault.rehearsed_hits > 0)
            }
            Hazard::AbsentDevice(ordinal) => {
                let opened = |run: &Evidence| run.devices.contains(&ordinal);
                inquiries > 0 && !control.devices.is_empty() && !opened(run) && !opened(control)
            }
            Hazard::FailsInMpi => false,
            Hazard::Variable => ranks(run) != ranks(control),
            Hazard::Withholds | Hazard::Stops | Hazard::Refusal => fault.rehearsed_hits > 0,
        })
}
