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
use shakedown_scenario::text::{count, printable};
use shakedown_scenario::yaml::{self, Node, Value};

/// A folder for scenarios. Nothing in it is ever overwritten.
pub struct ScenarioFolder {
    folder: PathBuf,
    /// The directory that the command was given in, as a template that ends in a slash.
    origin: String,
    /// The same directory, as a file in this folder names it.
    origin_from_here: String,
    written: u64,
    kept: u64,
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
            written: 0,
            kept: 0,
        })
    }

    /// The scenario expects what the program should do, and marks what it does today as known.
    pub fn put(&mut self, document: &Node, report: &Report, result: Option<&String>) -> Result<()> {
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

    /// The name's ending is the one that pytest collects.
    fn write(&mut self, stem: &str, text: &str) -> Result<()> {
        // The outcome and the result of an earlier audit's scenario are the user's to change.
        let question = |text: &str| {
            let is_answer = |line: &str| line.starts_with("known:") || line.starts_with("result:");
            String::from_iter(text.lines().filter(|line| !is_answer(line)))
        };
        let mut files =
            fs::read_dir(&self.folder).cannot(format!("read {}", self.folder.display()))?;
        let is_same =
            |path| fs::read_to_string(path).is_ok_and(|old| question(&old) == question(text));
        let is_like = |path: &PathBuf| {
            path.file_name()
                .is_some_and(|name| name.as_encoded_bytes().starts_with(stem.as_bytes()))
        };
        if files.any(|file| {
            file.map(|it| it.path())
                .is_ok_and(|path| is_like(&path) && is_same(path))
        }) {
            self.kept += 1;
            return Ok(());
        }
        let mut path = self.folder.join(format!("{stem}.shakedown.yaml"));
        for next in 2.. {
            match File::create_new(&path).and_then(|mut file| file.write_all(text.as_bytes())) {
                Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
                written => {
                    self.written += 1;
                    return written.cannot(format!("write {}", path.display()));
                }
            }
            path.set_file_name(format!("{stem}-{next}.shakedown.yaml"));
        }
        Ok(())
    }

    /// Says what was saved.
    pub fn account(&self) -> String {
        let folder = printable(&self.folder.to_string_lossy()).to_string();
        let written = format!("Wrote {} to {folder}", count(self.written, "scenario"));
        match self.kept {
            0 => format!("{written}.\n"),
            kept => format!("{written}, and left {kept} that it already had unchanged.\n"),
        }
    }
}
