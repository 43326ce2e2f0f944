//! The faulted runs of a race for a cache, each of which puts the racers in another order.

use std::collections::VecDeque;

use shakedown_evidence::Outcome;
use shakedown_faults::{Order, Plan};
use shakedown_supervisor::{Job, review};

use crate::error::{Context, Result};
use crate::rival::races;
use crate::stage::Stage;

#[derive(Default)]
pub struct Rounds {
    /// How many of the job's races have been begun.
    begun: usize,
    races: usize,
    /// The plans that are left for the last of those.
    plans: VecDeque<Plan>,
}

impl Rounds {
    /// Gives the job the next plan, if it has a race.
    pub fn plan(&mut self, job: &mut Job) {
        self.races = races(job).count();
        let plan = self.plans.pop_front().unwrap_or_else(|| {
            self.begun += 1;
            Plan {
                order: Order::Together,
                ..Plan::default()
            }
        });
        if let Some(race) = races(job).nth(self.begun - 1) {
            race.plan = plan;
        }
    }

    /// Learns from the job, which has run. Returns why a pass would prove nothing, if so.
    pub fn review(&mut self, stage: &Stage, job: &mut Job) -> Result<Option<String>> {
        let Some(race) = races(job).nth(self.begun - 1) else {
            return Ok(None);
        };
        let reading = format!("read {}", race.board.display());
        let review = review(race, &stage.workspace.overlay).cannot(reading)?;
        self.plans.extend(review.further);
        Ok(review.doubt)
    }

    /// Whether a run is left that could find something worse than `outcome`.
    pub fn go_on_after(&self, outcome: Outcome) -> bool {
        use Outcome::{ClearError, NotTriggered, Recovered, Unverified};
        matches!(outcome, ClearError | NotTriggered | Recovered | Unverified)
            && (!self.plans.is_empty() || self.begun < self.races)
    }
}
