//! One run's folders and environment, and the commands that are started in them.

use std::cell::OnceCell;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::time::Duration;

use shakedown_evidence::{End, Evidence, Obstacle, Outcome};
use shakedown_faults::{Baseline, DEVICE_ORDINAL, Effect, Fault, Injection, Setting};
use shakedown_judge::failure;
use shakedown_scenario::{CommandLine, Kernels, Scenario, Spec, Template, escape};
use shakedown_supervisor::{Job, Streams};

use crate::environment::{self, find_program, set_by};
use crate::error::{Context, Result};
use crate::gpu::Driver;
use crate::listing::InitialFiles;
use crate::nodes::launch;
use crate::paths::{is_byte_code, normalise};
use crate::workspace::Workspace;
use crate::{Env, hints, inputs, nodes};

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(600);

pub struct Stage<'a> {
    pub scenario: &'a Scenario,
    driver: &'a Driver,
    inherited: &'a Env,
    pub workspace: Workspace,
    /// The files that [`Self::prepare`] put in the run's folders.
    pub initial_files: OnceCell<InitialFiles>,
    /// The environment before any fault has set a variable.
    env: Env,
}

impl<'a> Stage<'a> {
    pub fn new(scenario: &'a Scenario, driver: &'a Driver, inherited: &'a Env) -> Result<Self> {
        let spec = &scenario.spec;
        let start = spec
            .dir
            .as_ref()
            .map(|it| scenario.dir.join(it).canonicalize());
        let start = start.transpose().cannot("find the folder to start in")?;
        let mut workspace = Workspace::new(&nodes::temp_root(spec, inherited), start)?;
        let env = environment::build(scenario, inherited, &workspace, driver, &Env::new())?;
        // An unset variable must not turn into the scenario's whole folder.
        let writable = spec.writable.iter().map(|path| path.expand(&env));
        let writable = writable.filter(|path| !path.is_empty());
        workspace.overlay.writable = writable
            .map(|path| workspace.overlay.canonical(&scenario.dir.join(path)))
            .collect();
        Ok(Self {
            scenario,
            driver,
            inherited,
            workspace,
            initial_files: OnceCell::new(),
            env,
        })
    }

    pub fn spec(&self) -> &'a Spec {
        &self.scenario.spec
    }

    /// The first of `requires` that this machine lacks.
    pub fn missing(&self) -> Result<Option<String>> {
        for requirement in &self.spec().requires {
            if let Some(program) = requirement.program.as_ref().map(|it| it.expand(&self.env))
                && find_program(&program, &self.env, &self.scenario.dir).is_none()
            {
                let program = program.display();
                return Ok(Some(format!("it requires {program}, which was not found")));
            }
            if let Some(command) = &requirement.run {
                let evidence = self.run_plain(command)?;
                // Where nothing can be traced the scenario is unsupported, which its run will say.
                if failure(&evidence).is_some() && evidence.gaps.is_empty() {
                    return Ok(Some(format!("it requires `{command}` to succeed")));
                }
            }
        }
        Ok(None)
    }

    /// Brings in the `files` and runs the `setup`. An obstacle means that the run cannot begin.
    pub fn prepare(&self) -> Result<Option<Obstacle>> {
        let run_dir = self.workspace.run_dir();
        for input in &self.spec().files {
            let placed = inputs::place(input, &self.env, &self.scenario.dir, &self.workspace);
            let copying = format!("copy {} to {}", input.from.as_str(), run_dir.display());
            if let Err(reason) = placed.cannot(copying)? {
                return Ok(Some(Obstacle::new(Outcome::ControlFailed, reason)));
            }
        }
        for command in &self.spec().setup {
            let mut evidence = self.run_plain(command)?;
            let accepted = matches!(evidence.end, End::Exited(code) if self.spec().accepts(code));
            let failure = failure(&evidence).filter(|_| !accepted || evidence.timed_out);
            let mut gaps = evidence.gaps.iter();
            if let Some(gap) = gaps.find(|gap| !gap.tolerable || failure.is_some()) {
                return Ok(Some(Obstacle::new(Outcome::Unsupported, &gap.what)));
            } else if let Some(how) = failure {
                hints::add(&mut evidence, self.scenario, &self.workspace, self.driver);
                let reason = format!("the setup command `{command}` {how}");
                return Ok(Some(Obstacle {
                    trace: Some(evidence.into()),
                    ..Obstacle::new(Outcome::ControlFailed, reason)
                }));
            }
        }
        self.initial_files
            .get_or_init(|| InitialFiles::of(&self.workspace));
        Ok(None)
    }

    /// What a fault does in this run's folders.
    pub fn injection(&self, fault: &Fault, control: Option<&Evidence>) -> Result<Injection> {
        let spec = self.spec();
        let memory_limit = |percent: f64, measure| {
            control.map_or(u64::MAX, |control| {
                let limit = control.peak_memory.by(measure) as f64 * percent / 100.0;
                control.limit_met_by_data(limit as u64, measure)
            })
        };
        let mut injection = fault.injection(&Setting {
            resolve: &|path| self.resolve(&Template::new(path)),
            scratch: self.workspace.private(),
            devices: spec.devices.count(),
            uuids: &|mig| self.driver.uuids(&spec.devices, &self.env, mig),
            uses_ordinal: spec.mentions(DEVICE_ORDINAL),
            control: control.map(|control| Baseline {
                memory_limit: &memory_limit,
                devices_opened: &control.devices,
                first_card: (control.processes.iter())
                    .filter(|it| fault.schedule().covers(it.rank.unwrap_or(0)))
                    .filter_map(|it| it.card)
                    .min(),
                ranks: control.ranks().len() as u32,
                duration: control.duration,
            }),
        });
        if let Some(folder) = control.and_then(|it| self.written_elsewhere(it)) {
            for effect in &mut injection.effects {
                if let Effect::LimitSpace { path, .. } = effect
                    && Some(&*path) == self.workspace.overlay.borrowed.as_ref()
                {
                    path.clone_from(&folder);
                }
            }
        }
        // An `env` entry that is made of a fault's variable changes with it.
        let forced = set_by([&injection]);
        if !forced.is_empty() {
            let (scenario, folders) = (self.scenario, &self.workspace);
            let env = environment::build(scenario, self.inherited, folders, self.driver, &forced)?;
            for (name, value) in env {
                if !forced.contains_key(&name) && self.env.get(&name) != Some(&value) {
                    let [name, value] = [name, value].map(|it| it.to_string_lossy().into_owned());
                    injection.effects.push(Effect::SetVariable { name, value });
                }
            }
        }
        Ok(injection)
    }

    /// The folder outside that holds a run's results, if it wrote none to its directory.
    fn written_elsewhere(&self, run: &Evidence) -> Option<PathBuf> {
        let written = run.changes.keys().map(Path::new).filter(|name| {
            !name.starts_with("~") && !name.starts_with("$TMPDIR") && !is_byte_code(name)
        });
        let mut folders = written.map(|name| name.parent().filter(|_| name.is_absolute()));
        let first = folders.next()??;
        let shared = folders.try_fold(first, |shared, folder| {
            let folder = folder?;
            shared.ancestors().find(|it| folder.starts_with(it))
        });
        shared.map(Path::to_owned)
    }

    /// An absolute path without `.` and `..`, from one relative to the run's directory.
    pub fn resolve(&self, path: &Template) -> PathBuf {
        normalise(&self.workspace.run_dir().join(path.expand(&self.env)))
    }

    /// The environment as these faults change it.
    pub fn env_under<'i>(&self, faults: impl IntoIterator<Item = &'i Injection>) -> Env {
        self.env.clone().into_iter().chain(set_by(faults)).collect()
    }

    /// A job that starts `command` as the scenario's own is started: under its launcher, if any.
    pub fn launch(&self, command: &CommandLine, faults: Vec<Injection>) -> Result<Job> {
        let spec = self.spec();
        let launcher = spec.launcher();
        let for_all = |injection: &&Injection| match &injection.schedule.ranks {
            Some(ranks) => launcher.is_none() && ranks.contains(&0),
            None => true,
        };
        let env = self.env_under(faults.iter().filter(for_all));
        let prefix = launch::words(launcher.as_ref(), &env);
        let python = |first: &str| {
            let words = launch::interpreter(&prefix, first, &env, &self.workspace.run_dir());
            let quoted = words
                .iter()
                .map(|it| Template::new(escape(&it.to_string_lossy())).shell_word());
            String::from_iter(quoted.map(|word| word + " "))
        };
        let argv = match command {
            // Ranks may differ in their variables, so each expands the words for itself.
            CommandLine::Words(words) if launcher.is_some() => {
                let python = python(
                    &words
                        .first()
                        .map(|it| it.expand_lossy(&env))
                        .unwrap_or_default(),
                );
                let words: Vec<_> = words.iter().map(Template::shell_word).collect();
                ["sh", "-c", &format!("exec {python}{}", words.join(" "))]
                    .map(Into::into)
                    .into()
            }
            CommandLine::Words(_) => self.argv(command, &env),
            CommandLine::Script(script) => {
                let first = script.split_whitespace().next().unwrap_or_default();
                let python = python(first.trim_matches(['"', '\'']));
                self.argv(&CommandLine::Script(python + script), &env)
            }
        };
        let under_test = spec.under_test.iter().map(|it| it.expand_lossy(&self.env));
        let job = Job {
            argv,
            faults,
            under_test: under_test.collect(),
            ..self.job()?
        };
        Ok(launch::under(launcher.as_ref(), &env, job))
    }

    /// Runs a command without faults or launcher.
    pub fn run_plain(&self, command: &CommandLine) -> Result<Evidence> {
        let job = self.job()?;
        // A short `timeout` is meant for the program, not for compiling it.
        let job = Job {
            argv: self.argv(command, &self.env),
            timeout: job.timeout.max(Some(DEFAULT_TIMEOUT)),
            ..job
        };
        nodes::run_here(&job)
    }

    /// Where the last command's standard output is.
    pub fn stdout(&self) -> PathBuf {
        self.workspace.private().join("stdout")
    }

    fn argv(&self, command: &CommandLine, env: &Env) -> Vec<OsString> {
        let expand = |words: &[Template]| Vec::from_iter(words.iter().map(|it| it.expand(env)));
        let script = match command {
            CommandLine::Words(words) => return expand(words),
            CommandLine::Script(script) => script,
        };
        let mut argv = match &self.spec().shell[..] {
            [] => vec!["sh".into()],
            [line] => Vec::from_iter(line.expand_lossy(env).split_whitespace().map(Into::into)),
            words => expand(words),
        };
        argv.extend((argv.len() == 1).then(|| "-c".into()));
        argv.push(script.into());
        argv
    }

    fn job(&self) -> Result<Job> {
        let timeout = self.spec().timeout.as_ref();
        Ok(Job {
            env: self.env.clone(),
            dir: self.workspace.run_dir(),
            streams: Streams::Capture {
                stdout: self.stdout(),
            },
            timeout: Some(timeout.map_or(DEFAULT_TIMEOUT, |given| given.0)),
            scratch: self.workspace.private(),
            home: Some(self.workspace.home()).filter(|it| {
                self.env
                    .get(OsStr::new("HOME"))
                    .is_some_and(|home| home == it)
            }),
            overlay: Some(self.workspace.overlay.clone()).filter(|it| !it.is_idle()),
            libraries: Some(self.driver.libraries()?.into()),
            stand_in_managed: self.scenario.pins_managed_memory(),
            skips_kernels: self.scenario.spec.kernels == Kernels::Skip,
            ..Job::default()
        })
    }
}
