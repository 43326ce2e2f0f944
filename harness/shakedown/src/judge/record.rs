//! All that is known of a finished run.

use std::collections::{BTreeMap, HashSet};
use std::path::PathBuf;

use shakedown_evidence::Evidence;

#[derive(Clone, Debug)]
pub struct Record {
    pub evidence: Evidence,
    /// The folder that held the run's folders, which differs from run to run.
    pub root: String,
    /// The lines of the files under `logs`.
    pub logs: Vec<String>,
    pub product: Product,
}

/// What the run produced.
#[derive(Clone, Debug)]
pub enum Product {
    /// What `result` names.
    Declared(Vec<Item>),
    /// With no `result`: the output, and the files in the run's directory.
    Default { stdout: Output, files: Files },
}

/// The files that a run left.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Files {
    /// Of very many, the first by name.
    pub listed: BTreeMap<PathBuf, Left>,
    /// Of as many of those as there is room for.
    pub parts: BTreeMap<PathBuf, Parts>,
    /// Of those listed, the ones that are still as `files` and `setup` made them.
    pub untouched: HashSet<PathBuf>,
    pub count: usize,
    /// Of all their names, sizes and digests.
    pub digest: u64,
}

impl Files {
    pub fn are_all_listed(&self) -> bool {
        self.listed.len() == self.count
    }
}

/// A file that a run left.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Left {
    pub size: u64,
    /// `None` past the amount that is read.
    pub digest: Option<u64>,
}

/// A file in pieces, so that a date in one piece does not excuse the others.
#[derive(Clone, Debug, PartialEq)]
pub enum Parts {
    /// Each with a line feed after it.
    Lines(String),
    /// Digests. Files of one size are cut alike.
    Blocks(Vec<u64>),
}

#[derive(Clone, Debug)]
pub struct Item {
    pub label: String,
    pub content: Content,
}

#[derive(Clone, Debug, PartialEq, Hash)]
pub enum Content {
    Text(Output),
    Binary {
        size: u64,
        digest: u64,
    },
    /// With the reason.
    Absent(String),
}

#[derive(Clone, Debug, PartialEq, Hash)]
pub enum Output {
    /// Each with a line feed after it.
    Lines(String),
    /// Too much to hold.
    Digest(u64),
    /// Too much even to read.
    Truncated,
}
