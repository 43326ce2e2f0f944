//! The scenarios that an audit will run.

use std::collections::HashMap;

use shakedown_faults::{DEVICE_ORDINAL, Group};
use shakedown_report::Report;
use shakedown_report::audit::SweepTotals;
use shakedown_run::{Error, IfHealthy, Result, Runner};
use shakedown_scenario::Scenario;

use crate::survey::Survey;
use crate::sweep::SweepSite;
use crate::{derive, sweep};

#[derive(Clone, Copy)]
pub enum Method {
    Derive,
    /// The seed, if there is one, shuffles the call sites.
    Sweep(Option<u64>),
}

#[derive(Default)]
pub struct Plan {
    pub scenarios: Vec<Scenario>,
    /// Why the healthy run cannot show how the program meets a GPU's faults, if it cannot.
    pub caveat: Option<String>,
    pub tries_the_gpu: bool,
    sites: Vec<SweepSite>,
}

impl Plan {
    /// `under` gives the scenario for a fault that is written as `--fault` takes it.
    pub fn new(
        runner: &Runner,
        healthy: &Scenario,
        method: Method,
        under: impl Fn(String) -> Result<Scenario>,
    ) -> IfHealthy<Self> {
        let probes = match method {
            Method::Derive => derive::probes,
            Method::Sweep(_) => sweep::probes,
        };
        let survey = match Survey::take(runner, healthy, probes)? {
            Ok(survey) => survey,
            Err(unhealthy) => return Ok(Err(unhealthy)),
        };
        let (ranks, mut plan) = (healthy.spec.ranks.map_or(1, u32::from), Self::default());
        let candidates = match method {
            Method::Derive => {
                derive::candidates(&survey, ranks, healthy.spec.mentions(DEVICE_ORDINAL))
            }
            Method::Sweep(seed) => {
                plan.sites = sweep::sites(&survey, ranks);
                if let Some(seed) = seed {
                    fastrand::Rng::with_seed(seed).shuffle(&mut plan.sites);
                }
                plan.sites.iter().flat_map(|it| it.points.clone()).collect()
            }
        };
        if candidates.is_empty() {
            return Err(Error::usage(
                "no fault applies: the healthy run wrote no file, started no tool and used no GPU",
                "give the command an input that makes it do its real work; if it found that work \
                 done by an earlier run, hide the result, as with --setup 'rm checkpoint'",
            ));
        }
        plan.caveat = survey.caveat();
        for candidate in candidates {
            let mut scenario = under(candidate.to_string())?;
            let is_of_the_gpu = scenario.spec.faults[0].0.definition.group == Group::Gpu;
            plan.tries_the_gpu |= is_of_the_gpu;
            scenario.caveat = plan.caveat.clone().filter(|_| is_of_the_gpu);
            plan.scenarios.push(scenario);
        }
        Ok(Ok(plan))
    }

    /// Counts the call sites of a sweep by how the program handled their failures.
    pub fn totals(&self, reports: &[Report], seed: u64) -> SweepTotals {
        let by_name: HashMap<_, _> = reports.iter().map(|it| (&it.name, it)).collect();
        let mut totals = SweepTotals {
            sites: self.sites.len(),
            seed,
            ..SweepTotals::default()
        };
        let was_met = |report: &&&Report| report.outcome.is_verdict() && !report.is_moot;
        for site in &self.sites {
            let results = site.points.iter().map(|it| by_name.get(&it.to_string()));
            match results.collect::<Option<Vec<_>>>() {
                None => totals.left_out.push(site.description.clone()),
                Some(results) if results.iter().any(was_met) => {
                    totals.tried += 1;
                    totals.handled_well += usize::from(results.iter().all(|it| it.passed));
                }
                Some(_) => {}
            }
        }
        totals
    }
}
