//! Writes an audit's scenarios as files, ready to commit.

use std::fs::{self, File};
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use shakedown_evidence::{Outcome, Run};
use shakedown_faults::find;
use shakedown_report::Report;
use shakedown_report::secrets::{Secrets, suggest};
use shakedown_run::{Context, Judged, Result, stays_below};
use shakedown_scenario::escape;
use shakedown_scenario::yaml::{self, Node, Value};

/// A folder for scenarios. Nothing in it is ever overwritten.
pub struct ScenarioFolder {
    folder: PathBuf,
    /// The directory that the command was given in, as a template that ends in a slash.
    origin: String,
    /// The same directory, as a file in this folder names it.
    origin_from_here: String,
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

impl ScenarioFolder {
    pub fn open(folder: &Path, origin: &Path) -> Result<Self> {
        let absolute = fs::create_dir_all(folder)
            .and_then(|()| folder.canonicalize())
            .cannot(format!("make {}", folder.display()))?;
        let shared = absolute.iter().zip(origin).take_while(|(a, b)| a == b);
        let shared = shared.count();
        let up = "../".repeat(absolute.iter().count() - shared);
        let down = origin.iter().skip(shared);
        let down: String = down.map(|it| escape(&it.to_string_lossy()) + "/").collect();
        Ok(Self {
            folder: folder.into(),
            origin: escape(&origin.join("").to_string_lossy()),
            origin_from_here: format!("$SCENARIO_DIR/{up}{down}"),
        })
    }

    /// The scenario expects what the program should do, and marks what it does today as known.
    pub fn put(&self, document: &Node, report: &Report, result: Option<&String>) -> Result<()> {
        // A scenario that only its caveat made unverified would pass once it is saved.
        let rests_on_caveat = report.outcome == Outcome::Unverified
            && report.result.is_none()
            && !report.skips_kernels;
        if !report.outcome.is_verdict() || report.is_moot || rests_on_caveat {
            return Ok(());
        }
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
            let outcomes = Node::list(["clear-error", "recovered"].map(Node::scalar));
            keys.push(("expect", Node::map([("outcome", outcomes)])));
        }
        if !report.passed && !report.expected.contains(&report.outcome) {
            keys.push(("known", Node::scalar(report.outcome.to_string())));
        }
        let result = result.map(|result| format!("result: {result}\n"));
        let text = yaml::emit(&Node::map(keys)) + &result.unwrap_or_default();
        self.write(fault, &text)
    }

    /// A key's value, with the project's files named from the scenario's folder, so that any
    /// checkout will do.
    pub fn moved(&self, key: &str, value: &Node) -> Node {
        let origin = &self.origin_from_here;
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
        let (absolute, relative) = (&self.origin, &self.origin_from_here);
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
            Value::Scalar(text) if is_input && stays_below(Path::new(text)) => {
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
        let mut path = self.folder.join(format!("{stem}.yaml"));
        for next in 2.. {
            match File::create_new(&path).and_then(|mut file| file.write_all(text.as_bytes())) {
                Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
                written => return written.cannot(format!("write {}", path.display())),
            }
            // An earlier audit may have saved just this.
            if fs::read_to_string(&path).is_ok_and(|old| old == text) {
                break;
            }
            path.set_file_name(format!("{stem}-{next}.yaml"));
        }
        Ok(())
    }
}
