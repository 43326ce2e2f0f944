//! Puts a scenario in the terms of the evidence, in which nothing is left to expand or look up.

use shakedown_evidence::{Applied, Declared, Expectation, Runs, Subject, Trial};
use shakedown_scenario::yaml::Place;
use shakedown_scenario::{FaultEntry, Kernels, Scenario, Template};

use crate::Env;
use crate::gpu::Driver;

/// A trial with no run yet.
pub fn trial(scenario: &Scenario, driver: &Driver) -> Trial {
    let spec = &scenario.spec;
    let gpu = format!("--gpu={}", driver.gpu);
    let replay = ["shakedown", "run", &gpu].map(String::from);
    let applied = |entry: &FaultEntry| Applied {
        fault: entry.0.clone(),
        rehearsed_hits: 0,
        hazards: Vec::new(),
    };
    let known = scenario.variables_as_env();
    let in_env = spec
        .env
        .iter()
        .filter_map(|(name, value)| Some((name.clone(), value.as_ref()?.expand_lossy(&known))));
    let variables = in_env.chain(scenario.variables.clone());
    Trial {
        subject: Subject {
            name: scenario.name.clone(),
            command: spec.command.to_string(),
            gpu: driver.gpu.to_string(),
            card: driver.card().map(String::from),
            replay: [&replay, &scenario.replay[..]].concat(),
            variables: Vec::from_iter(variables.map(|(key, it)| format!("--env={key}={it}"))),
            file: scenario.file.as_ref().map(|it| it.display().to_string()),
            place: match scenario.place {
                Place::Node { document, index } => Some((document, index)),
                Place::Nowhere | Place::Offset(_) => None,
            },
            about: spec.about.as_ref().map(|about| about.0.clone()),
            source: spec.source.as_ref().map(|source| source.0.clone()),
            tags: spec.tags.clone(),
            is_guess: scenario.is_guess,
            ..Subject::default()
        },
        expectation: expectation(scenario, &Env::new()),
        faults: spec.faults.iter().map(applied).collect(),
        obstacle: None,
        runs: Runs::default(),
    }
}

/// `env` is the faulted run's.
pub fn expectation(scenario: &Scenario, env: &Env) -> Expectation {
    let (spec, expect) = (&scenario.spec, &scenario.spec.expect);
    let expand = |texts: &[Template]| texts.iter().map(|text| text.expand_lossy(env)).collect();
    Expectation {
        outcomes: expect.outcomes().into(),
        known: spec.known,
        exit_ok: spec.exit_ok.clone(),
        raises: spec.raises.clone(),
        has_under_test: !spec.under_test.is_empty(),
        result: spec.result.as_ref().map(|result| Declared {
            lines: result.lines.iter().map(|it| it.0.to_string()).collect(),
            tolerance: result.tolerance,
            has_command: result.command.is_some(),
        }),
        message: expand(&expect.message),
        matches: expect.matches.iter().map(|it| it.0.to_string()).collect(),
        absent: expand(&expect.absent),
        signal: expect.signal.as_ref().map(|signal| signal.0),
        within: expect.within.as_ref().map(|time| time.0),
        then: expect.then.as_ref().map(ToString::to_string),
        resumes: expect.resume.is_some(),
        skips_kernels: spec.kernels == Kernels::Skip,
        caveat: scenario.caveat.clone(),
    }
}
