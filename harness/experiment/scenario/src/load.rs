//! Turns documents into scenarios, each with its variables and its name.

use std::collections::{BTreeMap, HashSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use crate::format::VERSION;
use crate::template::{RUN_VARIABLES, Scope};
use crate::yaml::{self, Node, Problem, Verbatim};
use crate::{Conditions, Diagnostic, Spec, matrix, rules};

#[derive(Clone, Debug)]
pub struct Scenario {
    pub name: String,
    /// `None` for one that flags describe.
    pub file: Option<PathBuf>,
    /// Where it is in that file.
    pub place: yaml::Place,
    /// The absolute path of the folder that `files` are relative to.
    pub dir: PathBuf,
    /// The variables that `--set` and the matrix define.
    pub variables: BTreeMap<String, String>,
    pub spec: Spec,
    /// The arguments of `shakedown run` that select it.
    pub replay: Vec<String>,
    /// An audit chose its fault.
    pub is_guess: bool,
    /// Why a pass would prove nothing, if it would not.
    pub caveat: Option<String>,
}

impl Scenario {
    /// The `variables`, in the form that templates are expanded with.
    pub fn variables_as_env(&self) -> BTreeMap<OsString, OsString> {
        let pairs = self.variables.iter();
        BTreeMap::from_iter(pairs.map(|(name, value)| (name.into(), value.into())))
    }

    /// Whether managed memory is backed by pinned memory, which holds for all of a scenario's runs.
    /// An audit always does so, to be gentle on a real card.
    pub fn pins_managed_memory(&self) -> bool {
        self.is_guess || self.spec.faults.iter().any(|it| it.0.pins_managed_memory())
    }
}

pub struct Loader {
    inherited: BTreeMap<String, String>,
    set: BTreeMap<String, String>,
}

impl Loader {
    pub fn new(set: impl IntoIterator<Item = (String, String)>) -> Self {
        let lossy = |text: OsString| text.to_string_lossy().into_owned();
        let inherited = std::env::vars_os().map(|(name, value)| (lossy(name), lossy(value)));
        Self {
            inherited: inherited.collect(),
            set: set.into_iter().collect(),
        }
    }

    /// The `--set` flags that define the same variables in a replay.
    pub fn flags(&self) -> impl Iterator<Item = String> {
        (self.set.iter()).map(|(name, value)| format!("--set={name}={value}"))
    }

    /// The scenarios of one file, whose folder is `dir`.
    pub fn text(&self, file: &Path, dir: &Path, text: &str) -> Result<Vec<Scenario>, Diagnostic> {
        let text = &yaml::normalise(text);
        self.documents(file, dir, text)
            .map_err(|problem| Diagnostic::new(file, text, problem))
    }

    fn documents(&self, file: &Path, dir: &Path, text: &str) -> Result<Vec<Scenario>, Problem> {
        let documents = yaml::parse(text)?;
        if documents.is_empty() {
            return Err(Problem::new("there is no scenario in this file")
                .help("`shakedown init` writes one"));
        }
        let path = file.display().to_string();
        let mut scenarios = Vec::new();
        let mut names = HashSet::new();
        for (index, document) in documents.iter().enumerate() {
            let default_name = match documents.len() {
                1 => path.clone(),
                _ => format!("{path}#{}", index + 1),
            };
            for scenario in self.document(document, dir, &default_name)? {
                if !names.insert(scenario.name.clone()) {
                    let problem = Problem::new(format!(
                        "this file has two scenarios called `{}`",
                        scenario.name
                    ));
                    return Err(problem.at(document.place_of(&["name"])));
                }
                scenarios.push(scenario);
            }
            if scenarios.len() > matrix::MAX_SCENARIOS {
                return Err(matrix::too_many().at(document.place));
            }
        }
        let alone = scenarios.len() == 1;
        for scenario in &mut scenarios {
            scenario.file = Some(file.into());
            // A leading dash would be read as a flag.
            let prefix = if path.starts_with('-') { "./" } else { "" };
            scenario.replay = vec![format!("{prefix}{path}")];
            if !alone {
                scenario
                    .replay
                    .extend(["--exact".into(), format!("--name={}", scenario.name)]);
            }
            scenario.replay.extend(self.flags());
        }
        Ok(scenarios)
    }

    /// One scenario for each point of the document's matrix.
    pub fn document(
        &self,
        document: &Node,
        dir: &Path,
        default_name: &str,
    ) -> Result<Vec<Scenario>, Problem> {
        refuse_other_versions(document)?;
        rules::check_form(document)?;
        let (document, points) = matrix::split(document)?;
        let document = &document;
        let scenario = |point: Vec<(String, String)>| {
            let mut variables = self.set.clone();
            variables.extend(point.iter().cloned());
            let spec: Spec = yaml::read(document, &self.scope(document, dir, &variables)?)?;
            rules::check(&spec, document, dir)?;
            let mut name = spec.name.clone().unwrap_or_else(|| default_name.into());
            if !point.is_empty() {
                let point = Vec::from_iter(point.iter().map(|(key, it)| format!("{key}={it}")));
                name = format!("{name} [{}]", point.join(", "));
            }
            Ok(Scenario {
                name,
                file: None,
                place: document.place,
                dir: dir.into(),
                variables,
                spec,
                replay: Vec::new(),
                is_guess: false,
                caveat: None,
            })
        };
        points.into_iter().map(scenario).collect()
    }

    pub fn conditions(&self, document: &Node, dir: &Path) -> Result<Conditions, Problem> {
        let read: Conditions = yaml::read(document, &self.scope(document, dir, &self.set)?)?;
        read.devices.iter().try_for_each(rules::check_devices)?;
        rules::check_ranks(read.ranks, &read.faults, document)?;
        Ok(read)
    }

    fn scope(
        &self,
        document: &Node,
        dir: &Path,
        variables: &BTreeMap<String, String>,
    ) -> Result<Scope<'_>, Problem> {
        let mut scope = Scope::new(&self.inherited, &RUN_VARIABLES);
        scope.set("SCENARIO_DIR", Some(dir.display().to_string()));
        for (name, value) in variables {
            scope.set(name, Some(value.clone()));
        }
        let env = document.get("env").map_or(&[][..], Node::entries);
        for (index, (name, value)) in env.iter().enumerate() {
            let defined = scope.define(name.text().unwrap_or_default(), value.text());
            defined.map_err(|problem| {
                let mut later = env[index + 1..].iter().filter_map(|(name, _)| name.text());
                match later.find(|name| problem.message.contains(&format!("`{name}`"))) {
                    Some(name) => problem.help(format!("`env` is read in order: move `{name}` up")),
                    None => problem,
                }
                .at(value.place)
            })?;
        }
        Ok(scope)
    }
}

fn refuse_other_versions(document: &Node) -> Result<(), Problem> {
    let Some(node) = document.get("version") else {
        return Ok(());
    };
    match yaml::read(node, &Verbatim)? {
        1..=VERSION => Ok(()),
        version => Err(Problem::new(format!(
            "this shakedown reads format version {VERSION}, not {version}"
        ))
        .at(node.place)),
    }
}
