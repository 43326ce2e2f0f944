//! What is left of a verdict when kernels were skipped.

use shakedown_evidence::{Hazard, Outcome};

use crate::Verdict;
use crate::rules::Case;

/// Every report of such a run says this.
pub const GARBAGE: &str = "kernels without PTX were skipped, so the numbers are garbage";

impl Case<'_> {
    /// The control's output is garbage too, so to match it clears no run, and to differ from it
    /// convicts none. Only work that was refused can.
    pub fn allow_for_skipped_kernels(&self, verdict: &mut Verdict) {
        let (run, control) = (&self.run.trace, &self.control.trace);
        let was_refused = run.gpu_work.failed > control.gpu_work.failed
            || self.was_hit_by(Hazard::Withholds)
            || self.was_hit_by(Hazard::Stops);
        let reason = match verdict.outcome {
            _ if !self.expectation.skips_kernels => return,
            Outcome::Recovered => "it met the fault and claimed success",
            Outcome::NotTriggered => "it never met the fault, and claimed success",
            Outcome::WrongResult if was_refused => return,
            Outcome::WrongResult | Outcome::Unverified => &verdict.reason,
            _ => return,
        };
        verdict.reason = format!("{reason}; {GARBAGE}");
        // No `result` could decide it.
        (verdict.outcome, verdict.result) = (Outcome::Unverified, None);
    }
}
