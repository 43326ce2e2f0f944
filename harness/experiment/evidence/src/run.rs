//! All that is known of one finished run.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::{Content, Evidence};

/// What contents hold in place of the name of the run's folder, so that two runs' can be equal.
pub const NEUTRAL_NAME: &str = "run________";

/// Files are named as a scenario would: `out.dat`, `~/log`, `$TMPDIR/part`, `/scratch/dump`.
/// That holds for the trace's `changes` too.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Run {
    /// Unique, and greater for a run that ended later.
    pub serial: u64,
    /// The name of the folder that held the run's folders.
    pub folder: String,
    pub trace: Evidence,
    pub stdout: Content,
    pub stderr: Content,
    /// The files that it made or changed, and that were there at its end.
    pub files: BTreeMap<String, File>,
    /// The files with data that were there before it, and are gone.
    pub removed: BTreeSet<String>,
    /// What `result.files` and `result.command` gave.
    pub declared: Vec<Item>,
    /// Under `raises`: the bases of each Python exception class, by name.
    pub ancestry: BTreeMap<String, BTreeSet<String>>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct File {
    /// A link's content is the path that it holds.
    pub content: Content,
    /// Its size before the run, if it was there and has been more than appended to.
    pub replaced: Option<u64>,
    /// The scenario's `logs` names it.
    pub is_log: bool,
    /// A chore such as `cp` made it of a file that the run did not write.
    pub is_copy: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Item {
    pub label: String,
    /// An error says why there is no content.
    pub content: Result<Content, String>,
}

impl Run {
    /// A line of one of its contents, as the program wrote it.
    pub fn as_written(&self, line: &str) -> String {
        line.replace(NEUTRAL_NAME, &self.folder)
    }

    pub fn contents_mut(&mut self) -> impl Iterator<Item = &mut Content> {
        let files = self.files.values_mut().map(|file| &mut file.content);
        let declared = self.declared.iter_mut().flat_map(|item| &mut item.content);
        let streams = [&mut self.stdout, &mut self.stderr];
        streams.into_iter().chain(files).chain(declared)
    }
}
