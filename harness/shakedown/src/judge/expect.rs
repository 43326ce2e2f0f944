//! Holds a faulted run to the words and limits of `expect`.

use shakedown_faults::signal_name;

use super::ending::fatal_signal;
use super::speech::{self, Said};
use super::{Outcome, Trial, Verdict};

/// The first of the program's new lines that names the cause, or what they lack.
pub(super) fn line_with_the_cause<'s, 'a>(
    trial: &Trial,
    new: &[&'s Said<'a>],
) -> Result<&'s Said<'a>, String> {
    if new.is_empty() {
        return Err("the program itself said nothing new".into());
    }
    // Texts that are expected of a vague error or a crash do not make it clear.
    let wanted = if trial.spec.expect.outcomes().contains(&Outcome::ClearError) {
        wanted(trial)
    } else {
        Vec::new()
    };
    if wanted.is_empty() {
        let met = trial
            .spec
            .faults
            .iter()
            .zip(&trial.faulted.evidence.faults)
            .filter(|(_, met)| met.hits + met.notices > 0);
        let words: Vec<_> = met.map(|(entry, _)| entry.0.words()).collect();
        let names_it = |said: &&Said| words.iter().any(|words| words.name_the_cause(said.prose()));
        return new
            .iter()
            .copied()
            .find(names_it)
            .ok_or_else(|| "no line of its own names the cause".into());
    }
    let position = |wanted: &Wanted| {
        new.iter()
            .position(|said| wanted.is_in(&said.text))
            .ok_or_else(|| format!("no new line of its own {wanted}"))
    };
    let positions: Vec<_> = wanted.iter().map(position).collect::<Result<_, _>>()?;
    Ok(new[positions.into_iter().min().unwrap_or(0)])
}

/// The parts of `expect` that do not hold, apart from the outcome, `then` and `resume`.
pub fn unmet(trial: &Trial, verdict: &Verdict) -> Vec<String> {
    let (expect, run) = (&trial.spec.expect, &trial.faulted.evidence);
    let appears =
        |wanted: &Wanted| speech::everything(trial.faulted).any(|said| wanted.is_in(&said.text));
    let mut unmet: Vec<_> = wanted(trial)
        .iter()
        .filter(|wanted| !appears(wanted))
        .map(|wanted| format!("no line {wanted}"))
        .collect();

    for text in &trial.texts.absent {
        let absent = Wanted::Text(text);
        let has_digits = text.contains(|c: char| c.is_ascii_digit());
        if appears(&absent) {
            unmet.push(format!("a line {absent}"));
        } else if run.words_lost || (run.lines_truncated && has_digits) {
            unmet.push(format!(
                "there is too much output to be sure that no line {absent}"
            ));
        }
    }
    let signal = verdict.culprit.as_deref().and_then(fatal_signal);
    if let Some(expected) = expect
        .signal
        .as_ref()
        .map(|signal| signal.0)
        .filter(|&expected| Some(expected) != signal)
    {
        unmet.push(format!("it did not end by {}", signal_name(expected)));
    }
    if let Some(limit) = expect.within.as_ref().map(|time| time.0) {
        let first_hit = run
            .faults
            .iter()
            .filter_map(|fault| Some(fault.first_hit.as_ref()?.at))
            .min();
        let first_notice = || {
            run.faults
                .iter()
                .filter_map(|fault| Some(fault.first_notice.as_ref()?.at))
                .min()
        };
        let taken = run
            .duration
            .saturating_sub(first_hit.or_else(first_notice).unwrap_or_default());
        if taken > limit {
            unmet.push(format!(
                "it ended {taken:.1?} after it met the fault, not within {limit:?}"
            ));
        }
    }
    unmet
}

enum Wanted<'a> {
    Text(&'a str),
    Pattern(&'a regex::Regex),
}

fn wanted<'a>(trial: &'a Trial) -> Vec<Wanted<'a>> {
    let texts = trial.texts.message.iter().map(|text| Wanted::Text(text));
    texts
        .chain(
            trial
                .spec
                .expect
                .matches
                .iter()
                .map(|pattern| Wanted::Pattern(&pattern.0)),
        )
        .collect()
}

impl Wanted<'_> {
    fn is_in(&self, line: &str) -> bool {
        match self {
            Self::Text(text) => line
                .to_lowercase()
                .contains(&text.trim_end_matches('\n').to_lowercase()),
            Self::Pattern(pattern) => pattern.is_match(line),
        }
    }
}

impl std::fmt::Display for Wanted<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::Text(text) => write!(f, "has `{text}`"),
            Self::Pattern(pattern) => write!(f, "matches `{pattern}`"),
        }
    }
}
