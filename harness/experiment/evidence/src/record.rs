//! Trials in a file, from which they can be judged again.
//!
//! A record has one JSON value on each line: a header, and then [`Entry`]s. Each content and each
//! run stands once, before whatever refers to it, so a record is written and read as a stream.

use std::collections::{HashMap, HashSet};
use std::io::{self, BufRead, Read, Write};
use std::path::PathBuf;
use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Deserialize, Serialize};

use crate::{Content, Run, Spool, Trial};

const VERSION: u32 = 1;
const FORMAT: &str = "shakedown-record";
const PIECE: u64 = 32 << 10;

#[derive(Serialize, Deserialize)]
struct Header {
    version: u32,
    format: String,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Entry {
    /// A piece of the next content.
    Text(String),
    Base64(String),
    Zeros(u16),
    /// The pieces since the last content make up this one.
    Content(Content),
    Run(Box<Run>),
    Trial(Box<Trial<u64>>),
    /// The last entry, without which a cut record would pass for a shorter suite.
    End {
        not_run: usize,
    },
}

pub struct Writer<W> {
    file: W,
    contents: HashSet<u64>,
    runs: HashSet<u64>,
}

impl<W: Write> Writer<W> {
    pub fn new(file: W) -> io::Result<Self> {
        let mut writer = Self {
            file,
            contents: HashSet::new(),
            runs: HashSet::new(),
        };
        writer.line(&Header {
            version: VERSION,
            format: FORMAT.into(),
        })?;
        Ok(writer)
    }

    pub fn add(&mut self, trial: &Trial) -> io::Result<()> {
        let trial = trial.clone().map_runs(|run| self.run(&run))?;
        self.line(&Entry::Trial(trial.into()))
    }

    /// `not_run` is how many scenarios were left out.
    pub fn finish(mut self, not_run: usize) -> io::Result<()> {
        self.line(&Entry::End { not_run })?;
        self.file.flush()
    }

    fn run(&mut self, run: &Run) -> io::Result<u64> {
        if self.runs.insert(run.serial) {
            let mut run = run.clone();
            run.contents_mut().try_for_each(|it| self.content(it))?;
            self.line(&Entry::Run(run.into()))?;
        }
        Ok(run.serial)
    }

    fn content(&mut self, content: &Content) -> io::Result<()> {
        if content.size == 0 || !self.contents.insert(content.digest) {
            return Ok(());
        }
        let mut reader = content.reader();
        for _ in 0..content.size.div_ceil(PIECE) {
            let mut piece = Vec::new();
            reader.by_ref().take(PIECE).read_to_end(&mut piece)?;
            self.line(&match str::from_utf8(&piece) {
                _ if piece.iter().all(|&byte| byte == 0) => Entry::Zeros(piece.len() as u16),
                Ok(text) if !text.contains('\0') => Entry::Text(text.into()),
                _ => Entry::Base64(BASE64_STANDARD.encode(piece)),
            })?;
        }
        self.line(&Entry::Content(content.clone()))
    }

    fn line(&mut self, value: &impl Serialize) -> io::Result<()> {
        serde_json::to_writer(&mut self.file, value)?;
        self.file.write_all(b"\n")
    }
}

/// Reads a record's trials, and how many scenarios it left out. Contents are held in `folder`.
pub fn read(mut file: impl BufRead, folder: PathBuf) -> io::Result<(Vec<Trial>, usize)> {
    let mut first = Vec::new();
    file.by_ref().take(256).read_until(b'\n', &mut first)?;
    let header =
        serde_json::from_slice(first.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&first)).ok();
    match header.filter(|header: &Header| header.format == FORMAT) {
        None => return Err(io::Error::other("it is not a file that --record wrote")),
        Some(Header { version, .. }) if version > VERSION => {
            let why = format!("it has format version {version}, which needs a newer shakedown");
            return Err(io::Error::other(why));
        }
        Some(_) => {}
    }
    let mut spool = Spool::new(folder);
    let mut contents = HashMap::from([(0, Content::default())]);
    let (mut runs, mut trials) = (HashMap::new(), Vec::new());
    for (line, number) in file.lines().zip(2..) {
        let damaged = |why: &str| io::Error::other(format!("line {number} is damaged: {why}"));
        let lacking = || damaged("it refers to something that the record lacks");
        match serde_json::from_str(&line?).map_err(|error| damaged(&error.to_string()))? {
            Entry::Text(text) => spool.write_all(text.as_bytes())?,
            Entry::Zeros(count) => spool.write_all(&vec![0; count.into()])?,
            Entry::Base64(text) => {
                let bytes = BASE64_STANDARD.decode(text);
                spool.write_all(&bytes.map_err(|error| damaged(&error.to_string()))?)?;
            }
            Entry::Content(content) => _ = contents.insert(content.digest, spool.finish()),
            Entry::Run(mut run) => {
                for content in run.contents_mut() {
                    *content = contents.get(&content.digest).ok_or_else(lacking)?.clone();
                }
                runs.insert(run.serial, Arc::from(run));
            }
            Entry::Trial(trial) => {
                let trial =
                    trial.map_runs(|serial| runs.get(&serial).cloned().ok_or_else(lacking))?;
                trials.push(trial);
            }
            Entry::End { not_run } => return Ok((trials, not_run)),
        }
    }
    Err(io::Error::other("it is cut short"))
}
