//! Documents to scenarios: the version, the matrix, and the rules that span several keys.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use shakedown_faults::{DEVICE_ORDINAL, RANKS};

use super::format::VERSION;
use super::template::{Scope, is_name};
use super::{Diagnostic, Spec};
use crate::yaml::{self, Expander, Node, Problem, Verbatim};

/// The variables that each run defines.
pub const RUN_VARIABLES: [&str; 6] = [
    "RUN_DIR",
    "HOME",
    "TMPDIR",
    "REAL_HOME",
    RANKS,
    DEVICE_ORDINAL,
];

const MAX_MATRIX: usize = 10_000;
const MAX_DEVICES: u32 = 64;

#[derive(Clone, Debug)]
pub struct Scenario {
    pub name: String,
    /// `None` for one that flags describe.
    pub file: Option<PathBuf>,
    /// Where it is in that file.
    pub place: yaml::Place,
    /// Absolute. What `files` are relative to.
    pub dir: PathBuf,
    /// From `--set` and the matrix.
    pub variables: BTreeMap<String, String>,
    pub spec: Spec,
    /// The arguments of `shakedown run` that select it.
    pub replay: Vec<String>,
    /// Back managed memory with pinned memory, whatever the faults.
    pub pins_managed: bool,
}

pub struct Loader {
    inherited: BTreeMap<String, String>,
    set: BTreeMap<String, String>,
}

impl Loader {
    pub fn new(set: impl IntoIterator<Item = (String, String)>) -> Self {
        let lossy = |text: std::ffi::OsString| text.to_string_lossy().into_owned();
        let inherited = std::env::vars_os().map(|(name, value)| (lossy(name), lossy(value)));
        Self {
            inherited: inherited.collect(),
            set: set.into_iter().collect(),
        }
    }

    /// The scenarios of one file, whose folder is `dir`.
    pub fn text(&self, file: &Path, dir: &Path, text: &str) -> Result<Vec<Scenario>, Diagnostic> {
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
                    return Err(problem.at(place_of(document, &["name"])));
                }
                scenarios.push(scenario);
            }
            if scenarios.len() > MAX_MATRIX {
                return Err(too_many().at(document.place));
            }
        }
        let alone = scenarios.len() == 1;
        for scenario in &mut scenarios {
            scenario.file = Some(file.into());
            // A leading dash would be read as a flag.
            scenario.replay = vec![if path.starts_with('-') {
                format!("./{path}")
            } else {
                path.clone()
            }];
            if !alone {
                scenario
                    .replay
                    .extend(["--exact".into(), format!("--name={}", scenario.name)]);
            }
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
        let scenario = |point: Vec<(String, String)>| {
            let mut variables = self.set.clone();
            variables.extend(point.iter().cloned());
            let spec: Spec = yaml::read(document, &self.scope(document, dir, &variables))?;
            validate(&spec, dir).map_err(|(keys, problem)| problem.at(place_of(document, keys)))?;
            let mut name = spec.name.clone().unwrap_or_else(|| default_name.into());
            if !point.is_empty() {
                let point: Vec<_> = point
                    .iter()
                    .map(|(name, value)| format!("{name}={value}"))
                    .collect();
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
                pins_managed: false,
            })
        };
        matrix(document)?.into_iter().map(scenario).collect()
    }

    fn scope(
        &self,
        document: &Node,
        dir: &Path,
        variables: &BTreeMap<String, String>,
    ) -> Scope<'_> {
        let mut scope = Scope {
            inherited: Some(&self.inherited),
            ..Scope::default()
        };
        scope.late.extend(RUN_VARIABLES.map(String::from));
        scope
            .defined
            .insert("SCENARIO_DIR".into(), Some(dir.display().to_string()));
        for (name, value) in variables {
            scope.late.remove(name);
            scope.defined.insert(name.clone(), Some(value.clone()));
        }
        for (name, value) in document.get("env").map_or(&[][..], Node::entries) {
            let name = name.text().unwrap_or_default().to_owned();
            match value.text().map(|text| (text, scope.expand(text))) {
                // Left undefined, so that reading the entry reports the name that it lacks.
                Some((text, Err(_))) if scope.check(text).is_err() => {}
                Some((_, Err(_))) => drop(scope.late.insert(name)),
                known => {
                    scope.late.remove(&name);
                    scope
                        .defined
                        .insert(name, known.and_then(|(_, value)| value.ok()));
                }
            }
        }
        scope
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

fn too_many() -> Problem {
    Problem::new(format!(
        "past the limit of {MAX_MATRIX} scenarios in a file"
    ))
}

fn matrix(document: &Node) -> Result<Vec<Vec<(String, String)>>, Problem> {
    let mut points = vec![Vec::new()];
    let Some(node) = document.get("matrix") else {
        return Ok(points);
    };
    for (name, values) in yaml::read::<IndexMap<String, Vec<String>>>(node, &Verbatim)? {
        let place = place_of(node, &[&name]);
        if !is_name(&name) || RUN_VARIABLES.contains(&name.as_str()) {
            let help = "use letters, digits and `_`, and no name that a run defines itself";
            return Err(
                Problem::new(format!("`{name}` cannot be a matrix variable"))
                    .help(help)
                    .at(place),
            );
        } else if values.is_empty() {
            return Err(Problem::new(format!("`{name}` has no values")).at(place));
        } else if points.len() * values.len() > MAX_MATRIX {
            return Err(too_many().at(place));
        }
        let with = |point: &Vec<_>, value: &String| {
            [&point[..], &[(name.clone(), value.clone())]].concat()
        };
        points = points
            .iter()
            .flat_map(|point| values.iter().map(|value| with(point, value)))
            .collect();
    }
    Ok(points)
}

/// The place of the deepest of these keys that is there.
fn place_of(node: &Node, keys: &[&str]) -> yaml::Place {
    let child = keys
        .split_first()
        .and_then(|(key, rest)| Some((node.get(key)?, rest)));
    child.map_or(node.place, |(child, rest)| place_of(child, rest))
}

/// The rules that no single value can break. An error comes with the keys to blame.
fn validate(spec: &Spec, dir: &Path) -> Result<(), (&'static [&'static str], Problem)> {
    let fail = |keys, message: String| Err((keys, Problem::new(message)));
    if let Some(outcome) = spec
        .expect
        .outcome
        .iter()
        .find(|outcome| !outcome.is_verdict())
    {
        return fail(
            &["expect", "outcome"][..],
            format!("`{outcome}` cannot be expected: it says nothing about the program"),
        );
    }
    match spec.known {
        Some(known) if !known.is_verdict() => {
            return fail(
                &["known"],
                format!("`{known}` cannot be known: it says nothing about the program"),
            );
        }
        Some(known) if spec.expect.outcomes().contains(&known) => {
            return fail(
                &["known"],
                format!("`{known}` is expected, so it is no known failure"),
            );
        }
        _ => {}
    }
    if spec
        .expect
        .message
        .iter()
        .chain(&spec.expect.absent)
        .any(|text| text.as_str().trim().is_empty())
    {
        return fail(&["expect"], "an empty text is in every message".into());
    }
    if spec
        .expect
        .matches
        .iter()
        .any(|pattern| pattern.0.is_match(""))
    {
        return fail(
            &["expect", "matches"],
            "a pattern that matches an empty line proves nothing".into(),
        );
    }
    if spec
        .timeout
        .as_ref()
        .is_some_and(|timeout| timeout.0.is_zero())
    {
        return fail(&["timeout"], "no run fits in a timeout of 0".into());
    }
    // An input may come with what the scenario requires, or be named by a variable.
    let inputs = spec
        .files
        .iter()
        .map(|input| input.from.as_str())
        .filter(|_| spec.requires.is_empty());
    if let Some(absent) = inputs
        .filter(|from| !from.contains(['$', '~']))
        .find(|from| !dir.join(from).exists())
    {
        return fail(
            &["files"],
            format!("there is no `{absent}` in {}", dir.display()),
        );
    }
    if let Some(name) = spec
        .env
        .keys()
        .find(|name| name.is_empty() || name.contains(['=', '\0']))
    {
        return fail(
            &["env"],
            format!("`{name}` cannot be the name of a variable"),
        );
    }
    if spec.devices.count() > MAX_DEVICES {
        return fail(
            &["devices", "count"],
            format!("past the limit of {MAX_DEVICES} devices"),
        );
    }
    if let Some(result) = &spec.result {
        if result.lines.is_empty() && result.files.is_empty() && result.command.is_none() {
            return fail(
                &["result"],
                "`result` needs `lines`, `files` or `command`".into(),
            );
        } else if !(0.0..1.0).contains(&result.tolerance) {
            return fail(
                &["result", "tolerance"],
                "a relative tolerance is at least 0 and less than 1".into(),
            );
        }
    }
    let named = spec
        .faults
        .iter()
        .flat_map(|entry| entry.0.schedule().ranks.iter().flatten());
    match (named.max(), spec.ranks) {
        (Some(&rank), Some(ranks)) if rank >= ranks.get() => fail(
            &["faults"],
            format!("there is no rank {rank}: the {ranks} ranks count from 0"),
        ),
        _ => Ok(()),
    }
}
