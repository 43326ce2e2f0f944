//! Scenarios as tests.

use std::collections::BTreeMap;
use std::env;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;

use libtest_mimic::{Arguments, Failed, Trial};
use shakedown_report::{Report, terminal};
use shakedown_run::{Error, Gpu, Result, Runner, inherited};
use shakedown_scenario::{Loader, Scenario, load_some};

use crate::{exit, signals};

/// Scenario files, each scenario a test of its own.
///
/// A scenario whose `requires` is not met is an ignored test, never a passed one.
/// `SHAKEDOWN_GPU` chooses the driver, as `--gpu` does.
#[derive(Clone, Debug)]
#[must_use]
pub struct Suite {
    paths: Vec<PathBuf>,
    search: Vec<PathBuf>,
    variables: BTreeMap<String, String>,
}

impl Suite {
    /// The scenarios in a file or folder. Tests start in their package's folder.
    pub fn new(path: impl Into<PathBuf>) -> Self {
        Self {
            paths: vec![path.into()],
            search: Vec::new(),
            variables: BTreeMap::new(),
        }
    }

    /// Adds the scenarios in another file or folder.
    pub fn and(mut self, path: impl Into<PathBuf>) -> Self {
        self.paths.push(path.into());
        self
    }

    /// Lets scenarios start this executable, and those beside it, by name.
    pub fn program(mut self, executable: impl AsRef<Path>) -> Self {
        let executable =
            std::path::absolute(&executable).unwrap_or_else(|_| executable.as_ref().into());
        self.search
            .extend(executable.parent().map(Path::to_path_buf));
        self
    }

    /// Defines a variable, as `--set` does.
    pub fn set(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.variables.insert(name.into(), value.into());
        self
    }

    /// Lists or runs the tests, as the command line of the test binary asks.
    pub fn run(self) -> ExitCode {
        let arguments = Arguments::from_args();
        signals::stop_runs_on_signals();
        match self.trials(&arguments) {
            Ok(trials) => libtest_mimic::run(&arguments, trials).exit_code(),
            Err(error) => exit::fail(&error, exit::USAGE),
        }
    }

    fn trials(self, arguments: &Arguments) -> Result<Vec<Trial>> {
        // nextest starts this binary for each test, which should neither read the others' files
        // nor check their needs.
        let only = arguments.filter.as_ref().filter(|_| arguments.exact);
        let may_hold_it = |file: &Path| {
            only.is_none_or(|name| name.starts_with(&shown(&file.display().to_string())))
        };
        let scenarios = load_some(&self.paths, &Loader::new(self.variables), may_hold_it)
            .map_err(Error::BadFiles)?;
        if scenarios.is_empty() && only.is_none() {
            return Err(Error::Usage(format!(
                "there is no scenario in {}",
                self.paths[0].display()
            )));
        }
        let mut env = inherited();
        let rest = env.remove(OsStr::new("PATH")).unwrap_or_default();
        let search = env::join_paths(self.search.into_iter().chain(env::split_paths(&rest)));
        env.insert(
            "PATH".into(),
            search.map_err(|error| Error::Usage(error.to_string()))?,
        );
        let Ok(gpu) = env::var(Gpu::VARIABLE).map_or(Ok(Gpu::Auto), |gpu| gpu.parse());
        let runner = Arc::new(Runner::new(&gpu, env)?);

        let mut trials = Vec::new();
        for scenario in scenarios {
            let name = test_name(&scenario);
            if only.is_some_and(|it| *it != name) {
                continue;
            }
            let skipped = runner.would_skip(&scenario)?;
            let runner = runner.clone();
            let trial = Trial::test(name, move || test(&runner, &scenario));
            trials.push(trial.with_ignored_flag(skipped));
        }
        Ok(trials)
    }
}

/// A test's name must be unique, and a scenario's is so only within its file.
fn test_name(scenario: &Scenario) -> String {
    let file = scenario.file.as_deref().unwrap_or(Path::new(""));
    let file = file.display().to_string();
    let name = if scenario.name.starts_with(&file) {
        scenario.name.clone()
    } else {
        format!("{file}::{}", scenario.name)
    };
    shown(&name)
}

fn shown(name: &str) -> String {
    shakedown_scenario::text::printable(name.trim_start_matches("../"))
}

fn test(runner: &Runner, scenario: &Scenario) -> Result<(), Failed> {
    let judged = runner.run_one(scenario)?;
    let report = Report::new(&judged.trial, judged.verdict);
    let shown = || anstream::adapter::strip_str(&terminal::render(&report, true)).into();
    report.passed.then_some(()).ok_or_else(shown)
}
