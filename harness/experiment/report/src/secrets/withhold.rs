//! What a report, a record and a saved scenario may hold of a trial.

use std::io;

use serde_json::Value;
use shakedown_evidence::{Outcome, Run, Trial};
use shakedown_judge::{Verdict, judge};

use super::Secrets;
use super::evidence::{Mask, Pass};

/// The verdict itself is that of the real output, whatever is withheld.
pub fn for_a_report(trial: &Trial, mut verdict: Verdict) -> (Trial, Verdict) {
    let compares = !verdict.unmet.is_empty()
        || matches!(
            verdict.outcome,
            Outcome::WrongResult | Outcome::Unverified | Outcome::Damaged
        );
    let secrets = Secrets::of(trial);
    let mut pass = Pass::new(&secrets, compares);
    let mut masked = trial.clone();
    masked.mask(&mut pass);
    // A comparison quotes parts of lines, in which half a secret could not be recognised.
    if compares && (pass.has_changed || pass.error.is_some()) {
        match judge(&masked) {
            Ok(again) if agree(&again, &verdict) && verdict.outcome.is_verdict() => verdict = again,
            _ => verdict.result = None,
        }
    }
    verdict.mask(&mut pass);
    (masked, verdict)
}

/// Returns the masked trial, and whether it will be judged as the real one is.
pub fn for_a_record(trial: &Trial) -> io::Result<(Trial, bool)> {
    let (masked, has_changed) = whole(trial.clone(), &Secrets::of(trial))?;
    let is_faithful = !has_changed
        || matches!((judge(trial), judge(&masked)), (Ok(real), Ok(again)) if agree(&real, &again));
    Ok((masked, is_faithful))
}

/// A `result` that holds all of these runs' results, and that quotes no secret.
pub fn suggest(runs: &[&Run]) -> io::Result<Option<String>> {
    let secrets = Secrets::in_runs(&[], runs.iter().copied());
    let (masked, _) = whole(Vec::from_iter(runs.iter().copied().cloned()), &secrets)?;
    let suggestion = shakedown_judge::suggest(&Vec::from_iter(&masked))?;
    Ok(suggestion.filter(|it| it.is_complete).map(|it| it.result))
}

/// The result of a command that makes no trial, for people and as JSON.
pub fn for_a_result(text: &str, mut json: Value) -> (String, Value) {
    let secrets = Secrets::in_json(&json);
    secrets.json(&mut json);
    (secrets.text(text), json)
}

impl Secrets {
    pub fn json(&self, json: &mut Value) {
        json.mask(&mut Pass::new(self, false));
    }
}

fn whole<T: Mask>(mut evidence: T, secrets: &Secrets) -> io::Result<(T, bool)> {
    let mut pass = Pass::new(secrets, true);
    evidence.mask(&mut pass);
    pass.error.map_or(Ok((evidence, pass.has_changed)), Err)
}

fn agree(one: &Verdict, other: &Verdict) -> bool {
    (one.outcome, one.unmet.len()) == (other.outcome, other.unmet.len())
}
