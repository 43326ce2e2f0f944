//! Writes an audit's scenarios as files, ready to commit.

use std::fs::{self, File};
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use shakedown_evidence::{Outcome, Run};
use shakedown_faults::find;
use shakedown_report::Report;
use shakedown_report::secrets::{Secrets, suggest};
use shakedown_run::{Context, Judged, Result};
use shakedown_scenario::yaml::{self, Node, Value};

/// A folder for scenarios. Nothing in it is ever overwritten.
pub struct Shelf {
    folder: PathBuf,
    /// The directory that the command was given in, absolute and as the files name it.
    origin: (String, String),
}

/// A `result` with which a saved scenario has the outcome that it has now, if there is one.
pub fn result_for(judged: &Judged, controls: &[Run]) -> Option<String> {
    let mut runs = Vec::from_iter(controls);
    let healthy = suggest(&runs).ok()??;
    runs.extend(judged.trial.runs.faulted.as_deref());
    let shared = suggest(&runs).ok()?;
    match judged.verdict.outcome {
        Outcome::Recovered => shared,
        Outcome::WrongResult => (shared.as_ref() != Some(&healthy)).then_some(healthy),
        Outcome::Unverified | Outcome::Damaged => None,
        _ => Some(healthy),
    }
}

impl Shelf {
    pub fn open(folder: &Path, origin: &Path) -> Result<Self> {
        let absolute = fs::create_dir_all(folder)
            .and_then(|()| folder.canonicalize())
            .cannot(format!("make {}", folder.display()))?;
        let shared = absolute
            .iter()
            .zip(origin)
            .take_while(|(a, b)| a == b)
            .count();
        let up = absolute.iter().skip(shared).map(|_| "..".into());
        let down = origin
            .iter()
            .skip(shared)
            .map(|step| step.to_string_lossy().replace('$', "$$"));
        let steps: Vec<String> = ["$SCENARIO_DIR".into()]
            .into_iter()
            .chain(up)
            .chain(down)
            .collect();
        let origin = origin.join("").to_string_lossy().replace('$', "$$");
        Ok(Self {
            folder: folder.into(),
            origin: (origin, steps.join("/") + "/"),
        })
    }

    /// The scenario expects what the program should do, and marks what it does today as known.
    pub fn put(&self, document: &Node, report: &Report, result: Option<&str>) -> Result<()> {
        let fault = report.faults.first().map_or("scenario", |fault| fault.name);
        let document = &Secrets::of_the_caller().document(document);
        let mut keys =
            Vec::from_iter(find(fault).map(|fault| ("about", Node::scalar(fault.summary))));
        for (key, value) in document.entries() {
            let is_empty =
                value.value == Value::List(Vec::new()) || value.value == Value::Map(Vec::new());
            match key.text().unwrap_or_default() {
                _ if is_empty => {}
                key => keys.push((key, self.moved(key, value))),
            }
        }
        if document.get("expect").is_none() {
            keys.push((
                "expect",
                Node::map([(
                    "outcome",
                    Node::list(["clear-error", "recovered"].map(Node::scalar)),
                )]),
            ));
        }
        if !report.passed && !report.expected.contains(&report.outcome) {
            keys.push(("known", Node::scalar(report.outcome.to_string())));
        }
        let result = result.map(|result| format!("result: {result}\n"));
        self.write(
            fault,
            &(yaml::emit(&Node::map(keys)) + &result.unwrap_or_default()),
        )
    }

    /// A key's value, with the project's files named from the scenario's folder, so that any
    /// checkout will do.
    pub fn moved(&self, key: &str, value: &Node) -> Node {
        let origin = &self.origin.1;
        match (key, &value.value) {
            ("command" | "files", _) => self.relocated(value, key == "files"),
            ("dir", _) => Node::scalar(origin.trim_end_matches('/')),
            ("writable", Value::List(paths)) => Node::list(paths.iter().map(|path| {
                match path.text().filter(|text| !text.starts_with(['/', '~'])) {
                    Some(text) => Node::scalar(format!("{origin}{text}")),
                    None => self.relocated(path, false),
                }
            })),
            _ => value.clone(),
        }
    }

    fn relocated(&self, node: &Node, is_input: bool) -> Node {
        let (absolute, relative) = &self.origin;
        let path = |text: &str| match text.strip_prefix(absolute) {
            Some(below) => Node::scalar(format!("{relative}{below}")),
            None if is_input && !text.starts_with(['/', '~']) => {
                Node::scalar(format!("{relative}{}", text.trim_start_matches("./")))
            }
            None => Node::scalar(text),
        };
        match &node.value {
            Value::List(items) => {
                Node::list(items.iter().map(|item| self.relocated(item, is_input)))
            }
            Value::Scalar(text) if is_input && shakedown_run::stays_below(Path::new(text)) => {
                Node::map([("from", path(text)), ("to", node.clone())])
            }
            Value::Scalar(text) => path(text),
            _ => Node::map(node.entries().iter().map(|(key, value)| {
                match (key.text(), value.text()) {
                    (Some("from"), Some(from)) => ("from", path(from)),
                    (key, _) => (key.unwrap_or_default(), value.clone()),
                }
            })),
        }
    }

    fn write(&self, stem: &str, text: &str) -> Result<()> {
        let mut number = 1;
        loop {
            let path = self.folder.join(if number == 1 {
                format!("{stem}.yaml")
            } else {
                format!("{stem}-{number}.yaml")
            });
            match File::create_new(&path) {
                // An earlier audit may have saved just this.
                Err(error)
                    if error.kind() == ErrorKind::AlreadyExists
                        && fs::read_to_string(&path).is_ok_and(|old| old == text) =>
                {
                    return Ok(());
                }
                Err(error) if error.kind() == ErrorKind::AlreadyExists => number += 1,
                file => {
                    return file
                        .and_then(|mut file| file.write_all(text.as_bytes()))
                        .cannot(format!("write {}", path.display()));
                }
            }
        }
    }
}
