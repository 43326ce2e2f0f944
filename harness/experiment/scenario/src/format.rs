//! The keys of a scenario. Their doc comments are the descriptions in the JSON Schema.

use std::num::NonZeroU32;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer};
use shakedown_evidence::Outcome;

use crate::lenient::shorthand;
use crate::values::{Capability, Memory, Pattern, Prose, Signal, Time};
use crate::{CommandLine, FaultEntry, Launcher, Template};

/// The newest format that this build reads.
pub const VERSION: u32 = 1;

/// A command, the faults to run it under, and what it should then do.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
#[schemars(title = "shakedown scenario")]
pub struct Spec {
    /// Text runs under the shell; a list runs as it is.
    pub command: CommandLine,
    /// Each is `name` or `name: {options}`.
    pub faults: Vec<FaultEntry>,
    /// What the faulted run should do. An outcome alone will do.
    #[serde(default)]
    pub expect: Expect,
    /// Today's wrong outcome. The scenario passes while it has it, and fails when that changes.
    pub known: Option<Outcome>,

    /// By default, the file's path.
    pub name: Option<String>,
    /// What the scenario is about.
    pub about: Option<Prose>,
    /// Where the failure was reported.
    pub source: Option<Prose>,
    /// For `--tag` and `--skip-tag`.
    #[serde(default)]
    pub tags: Vec<String>,

    /// The shell for commands that are text, such as `[bash, -lc]`. By default, `[sh, -c]`.
    #[serde(default)]
    pub shell: Vec<Template>,
    /// Variables. `null` unsets one.
    #[serde(default)]
    pub env: IndexMap<String, Option<Template>>,
    /// A folder to start in, from the scenario's folder. The run's changes to it are private. By
    /// default, an empty one.
    pub dir: Option<String>,
    /// Files and folders, from the scenario's folder, that runs may really change.
    #[serde(default)]
    pub writable: Vec<Template>,
    /// Inputs to copy into the run's directory.
    #[serde(default)]
    pub files: Vec<Input>,
    /// Commands that run first, without faults.
    #[serde(default)]
    pub setup: Vec<CommandLine>,
    /// How many ranks to start.
    pub ranks: Option<NonZeroU32>,
    /// `mpiexec` (the default), `srun`, `torchrun`, or a template such as `[srun, -K, -n, $RANKS]`.
    pub launcher: Option<Launcher>,
    /// The GPUs of a node. Their number alone will do.
    #[serde(default)]
    pub devices: Devices,
    /// With `skip`, on the virtual GPU, kernels that have no PTX do nothing. The numbers are then
    /// garbage, and a run that claims success is `unverified` at best.
    #[serde(default)]
    pub kernels: Kernels,

    /// More exit codes that mean success, beside 0.
    #[serde(default)]
    pub exit_ok: Vec<u8>,
    /// Exception types that are this program's proper way to report an error.
    #[serde(default)]
    pub raises: Vec<String>,
    /// What must equal the control's.
    pub result: Option<Comparison>,
    /// The program's executables, where the default guesses wrong.
    #[serde(default)]
    pub under_test: Vec<Template>,
    /// Files (or globs) that the program writes its errors to.
    #[serde(default)]
    pub logs: Vec<Template>,
    /// By default 10 minutes for the control, and for the faulted run ten times the control's
    /// time, at least 20 s.
    pub timeout: Option<Time>,
    /// What the scenario is skipped without.
    #[serde(default)]
    pub requires: Vec<Requirement>,

    /// Repeats the scenario with each value as a variable.
    #[serde(default)]
    #[expect(dead_code, reason = "read first, to give the rest its variables")]
    matrix: IndexMap<String, Vec<String>>,
    /// The format's version. By default, 1.
    #[expect(
        dead_code,
        reason = "read first, since another version may have other keys"
    )]
    version: Option<u32>,
}

/// The keys that `exec` takes. It has no scenario: the command is the caller's, and is not judged.
#[derive(Deserialize)]
pub struct Conditions {
    pub faults: Vec<FaultEntry>,
    pub devices: Option<Devices>,
    #[serde(default)]
    pub kernels: Kernels,
    pub ranks: Option<NonZeroU32>,
    launcher: Option<Launcher>,
}

/// What the faulted run should do.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename = "shorthand")]
#[schemars(rename = "Expect", transform = shorthand("outcome"))]
pub struct Expect {
    /// By default, `clear-error` or `recovered`.
    #[serde(default)]
    pub outcome: Vec<Outcome>,
    /// Texts that must all appear, in any case. They replace the fault's own words.
    #[serde(default)]
    pub message: Vec<Template>,
    /// Regular expressions that must each match a line. They replace the fault's own words.
    #[serde(default)]
    pub matches: Vec<Pattern>,
    /// Texts that must not appear, in any case.
    #[serde(default)]
    pub absent: Vec<Template>,
    /// The signal that the program must end by.
    pub signal: Option<Signal>,
    /// The longest time from the first hit to the end.
    pub within: Option<Time>,
    /// A command that must then succeed in the run's directory.
    pub then: Option<CommandLine>,
    /// The same, started like `command`; its result must equal the control's.
    pub resume: Option<CommandLine>,
}

/// An input.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename = "shorthand")]
#[schemars(rename = "Input", transform = shorthand("from"))]
pub struct Input {
    /// A file or folder, from the scenario's folder.
    pub from: Template,
    /// Where it goes, from the run's directory. By default, the same relative path; for one
    /// that is absolute or has `..`, its last name.
    #[serde(default, deserialize_with = "given")]
    pub to: Option<Template>,
    /// Link to it, and do not copy. It is copied if the run changes it.
    #[serde(default)]
    pub link: bool,
}

/// The GPUs of a node.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename = "shorthand")]
#[schemars(rename = "Devices", transform = shorthand("count"))]
pub struct Devices {
    /// By default, 1.
    pub count: Option<u32>,
    /// A real card must have at least this much.
    pub memory: Option<Memory>,
    /// A real card must have exactly this.
    pub capability: Option<Capability>,
}

/// What must equal the control's.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Comparison {
    /// The lines of standard output that match; or if it has groups, only those.
    #[serde(default)]
    pub lines: Vec<Pattern>,
    /// Files (or globs) in the run's directory.
    #[serde(default)]
    pub files: Vec<Template>,
    /// What this prints, in the run's directory.
    pub command: Option<CommandLine>,
    /// By how much numbers may differ, relatively.
    #[serde(default)]
    pub tolerance: f64,
}

/// Something that a scenario needs.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename = "shorthand")]
#[schemars(rename = "Requirement", transform = shorthand("program"))]
pub struct Requirement {
    /// An executable.
    pub program: Option<Template>,
    /// The kind of GPU to run on.
    pub gpu: Option<GpuKind>,
    /// A command that succeeds.
    pub run: Option<CommandLine>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum GpuKind {
    Real,
    Virtual,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Kernels {
    #[default]
    Run,
    Skip,
}

/// For an optional path, in which `~` is the home and not YAML's null.
fn given<'de, D: Deserializer<'de>>(path: D) -> Result<Option<Template>, D::Error> {
    Template::deserialize(path).map(Some)
}

impl Spec {
    pub fn accepts(&self, code: i32) -> bool {
        code == 0 || self.exit_ok.iter().any(|&ok| i32::from(ok) == code)
    }

    /// Whether the command or its `env` passes this variable on.
    pub fn mentions(&self, name: &str) -> bool {
        let has_it = |text: &Template| text.as_str().contains(name);
        let in_command = match &self.command {
            CommandLine::Script(script) => script.contains(name),
            CommandLine::Words(words) => words.iter().any(has_it),
        };
        in_command || self.env.values().flatten().any(has_it)
    }

    /// `None` if the command is started directly.
    pub fn launcher(&self) -> Option<Launcher> {
        self.launcher
            .clone()
            .or_else(|| self.ranks.map(|_| Launcher::default()))
    }
}

impl Conditions {
    /// `None` if the command is started directly.
    pub fn launcher(&self) -> Option<Launcher> {
        (self.launcher.clone()).or_else(|| self.ranks.map(|_| Launcher::default()))
    }
}

impl Expect {
    pub fn outcomes(&self) -> &[Outcome] {
        match &self.outcome[..] {
            [] => &[Outcome::ClearError, Outcome::Recovered],
            outcomes => outcomes,
        }
    }
}

impl Devices {
    pub fn count(&self) -> u32 {
        self.count.unwrap_or(1)
    }
}
