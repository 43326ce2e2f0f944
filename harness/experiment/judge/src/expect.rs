//! Holds a faulted run to the parts of `expect` other than its outcome.

use std::{fmt, io};

use regex::Regex;
use shakedown_faults::signal_name;

use crate::account::{account, describe_end, failure};
use crate::compare::Extent;
use crate::ending::{ending, fatal_signal};
use crate::rules::{Case, blocking_gap};
use crate::speech::without_colours;
use crate::{Pending, Verdict};

pub enum Wanted<'a> {
    Text(&'a str),
    Pattern(Regex),
}

impl Case<'_> {
    pub fn wanted(&self) -> io::Result<Vec<Wanted<'_>>> {
        let texts = self
            .expectation
            .message
            .iter()
            .map(|it| Ok(Wanted::Text(it)));
        let patterns = self
            .expectation
            .matches
            .iter()
            .map(|it| Regex::new(it).map(Wanted::Pattern));
        texts
            .chain(patterns)
            .collect::<Result<_, _>>()
            .map_err(io::Error::other)
    }

    pub fn unmet(&self, verdict: &Verdict) -> Result<Vec<String>, Pending> {
        let (expectation, run) = (self.expectation, &self.run.trace);
        let mut unmet = Vec::new();
        for wanted in self.wanted()? {
            let is_shown = verdict.line.as_ref().is_some_and(|line| wanted.is_in(line));
            unmet.extend(
                (!is_shown && !self.appears(&wanted)?).then(|| format!("no line {wanted}")),
            );
        }
        for absent in expectation.absent.iter().map(|text| Wanted::Text(text)) {
            if self.appears(&absent)? {
                unmet.push(format!("a line {absent}"));
            } else if run.streams_truncated {
                unmet.push(format!(
                    "there is too much output to be sure that no line {absent}"
                ));
            }
        }
        let signal = verdict.culprit.as_deref().and_then(fatal_signal);
        if let Some(expected) = expectation.signal.filter(|&it| Some(it) != signal) {
            unmet.push(format!("it did not end by {}", signal_name(expected)));
        }
        let notices = run
            .faults
            .iter()
            .filter_map(|it| Some(it.first_notice.as_ref()?.at));
        let met_at = run.first_hit().map(|hit| hit.at).or(notices.min());
        let taken = run.duration.saturating_sub(met_at.unwrap_or_default());
        if let Some(limit) = expectation.within.filter(|&limit| taken > limit) {
            unmet.push(format!(
                "it ended {taken:.1?} after it met the fault, not within {limit:?}"
            ));
        }
        if let Some(command) = &expectation.then {
            let then = &self.runs.then.as_ref().ok_or(Pending::Then)?.trace;
            let last = then
                .lines
                .last()
                .map(|it| format!(": {}", it.text))
                .unwrap_or_default();
            unmet.extend(failure(then).map(|how| format!("`{command}` then {how}{last}")));
        }
        if expectation.resumes {
            unmet.extend(self.flaw_in_the_resumed_run()?);
        }
        Ok(unmet)
    }

    /// Whoever wrote it: to a standard stream, or to one of the scenario's `logs`.
    fn appears(&self, wanted: &Wanted) -> io::Result<bool> {
        let logs = self
            .run
            .files
            .values()
            .filter(|it| it.is_log)
            .map(|it| &it.content);
        let contents = [&self.run.stdout, &self.run.stderr].into_iter().chain(logs);
        for line in contents.flat_map(|content| content.lines()) {
            if wanted.is_in(&without_colours(&self.run.as_written(&line?))) {
                return Ok(true);
            }
        }
        Ok(self.said.iter().any(|said| wanted.is_in(&said.text)))
    }

    fn flaw_in_the_resumed_run(&self) -> Result<Option<String>, Pending> {
        let resumed = self.runs.restart.as_deref().ok_or(Pending::Restart)?;
        let (run, control) = (&resumed.trace, &self.control.trace);
        let failure = account(&ending(self.expectation, run, Some(control)));
        let last = run
            .lines
            .last()
            .map(|it| format!(": {}", it.text))
            .unwrap_or_default();
        Ok(
            if let Some(gap) = blocking_gap(run, Some(control), failure.is_some()) {
                Some(format!("the restart could not be tried: {}", gap.what))
            } else if let Some(how) = failure {
                Some(format!("on the restart {how}{last}"))
            } else if run.end != control.end {
                Some(format!(
                    "the restart {}, unlike the control",
                    describe_end(run.end)
                ))
            } else if self.expectation.result.is_some() {
                let flaw = self.declared(resumed)?;
                flaw.map(|flaw| {
                    flaw.map_or_else(|it| it.reason, |how| format!("after the restart {how}"))
                })
            } else {
                let difference = self.differs(resumed, &self.standard(Extent::LastLine))?;
                difference.map(|it| format!("after the restart {}", it.what))
            },
        )
    }
}

impl Wanted<'_> {
    pub fn is_in(&self, line: &str) -> bool {
        match self {
            Self::Text(text) => line
                .to_lowercase()
                .contains(&text.trim_end_matches('\n').to_lowercase()),
            Self::Pattern(pattern) => pattern.is_match(line),
        }
    }
}

impl fmt::Display for Wanted<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Text(text) => write!(f, "has `{text}`"),
            Self::Pattern(pattern) => write!(f, "matches `{pattern}`"),
        }
    }
}
