//! One rank's evidence on disk, readable whenever its agent is killed.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use shakedown_evidence::{Evidence, Line};

const STATE: &str = "state.json";

/// A stream's lines go into parts of this size. The first and the last two are kept.
const PART_BYTES: usize = 2 << 20;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Account {
    pub rank: u32,
    pub ranks: u32,
    pub host: String,
    /// The rank has ended. Until then the evidence is what would hold if it were killed now.
    pub complete: bool,
    /// The rank failed or aborted, and before the launcher could know, all agents were still there.
    pub none_was_lost: bool,
    /// The first rank whose agent did not answer this one's roll call.
    pub missed: Option<u32>,
    pub evidence: Evidence,
}

pub struct Journal {
    folder: PathBuf,
    streams: [Part; 2],
}

#[derive(Default)]
struct Part {
    file: Option<File>,
    number: usize,
    bytes: usize,
}

impl Journal {
    /// Fails if another agent has taken this rank.
    pub fn create(shared: &Path, rank: u32) -> io::Result<Self> {
        let folder = shared.join(format!("rank-{rank}"));
        fs::create_dir(&folder)?;
        Ok(Self {
            folder,
            streams: Default::default(),
        })
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    pub fn replace(&self, account: &Account) -> io::Result<()> {
        let draft = self.folder.join("state.draft");
        fs::write(&draft, serde_json::to_vec(account)?)?;
        fs::rename(draft, self.folder.join(STATE))
    }

    pub fn append(&mut self, line: &Line) -> io::Result<()> {
        let stream = line.stream as usize;
        let path = |number: usize| self.folder.join(format!("lines.{stream}.{number:09}"));
        let part = &mut self.streams[stream];
        if part.bytes > PART_BYTES {
            *part = Part {
                number: part.number + 1,
                ..Part::default()
            };
            if part.number > 2 {
                fs::remove_file(path(part.number - 2))?;
            }
        }
        let file = match &mut part.file {
            Some(file) => file,
            empty => empty.insert(File::create(path(part.number))?),
        };
        let mut record = serde_json::to_vec(line)?;
        record.push(b'\n');
        part.bytes += record.len();
        file.write_all(&record)
    }
}

/// The accounts that can be read, by rank. The caller must notice any that are absent.
pub fn read_all(shared: &Path) -> io::Result<Vec<Account>> {
    let folders = fs::read_dir(shared)?.flatten();
    let mut accounts: Vec<_> = folders
        .filter_map(|entry| read(&entry.path()).ok())
        .collect();
    accounts.sort_by_key(|account| account.rank);
    Ok(accounts)
}

fn read(folder: &Path) -> io::Result<Account> {
    let mut account: Account = serde_json::from_slice(&fs::read(folder.join(STATE))?)?;
    if account.complete {
        return Ok(account);
    }
    let names = fs::read_dir(folder)?
        .flatten()
        .filter_map(|entry| entry.file_name().into_string().ok());
    let mut parts: Vec<_> = names.filter(|name| name.starts_with("lines.")).collect();
    parts.sort();
    let evidence = &mut account.evidence;
    for name in parts {
        let number = name
            .rsplit('.')
            .next()
            .and_then(|number| number.parse::<usize>().ok());
        evidence.lines_truncated |= number > Some(2);
        evidence.words_lost = evidence.lines_truncated;
        // The last record may be cut short.
        let text = fs::read(folder.join(name))?;
        let records = text.split(|&byte| byte == b'\n');
        evidence
            .lines
            .extend(records.filter_map(|record| serde_json::from_slice::<Line>(record).ok()));
    }
    Ok(account)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cut_journal_keeps_an_error_and_both_ends_of_a_flood() {
        let shared = tempfile::tempdir().unwrap();
        let mut journal = Journal::create(shared.path(), 0).unwrap();
        journal.replace(&Account::default()).unwrap();
        journal
            .append(&Line {
                text: "the error".into(),
                ..Line::default()
            })
            .unwrap();
        for number in 0..12 {
            let text = format!("{number} {}", "x".repeat(PART_BYTES / 2));
            let stream = shakedown_evidence::Stream::Stdout;
            journal
                .append(&Line {
                    text,
                    stream,
                    ..Line::default()
                })
                .unwrap();
        }
        let evidence = read_all(shared.path()).unwrap().remove(0).evidence;
        let starts: Vec<_> = evidence
            .lines
            .iter()
            .filter_map(|line| line.text.split(' ').next())
            .collect();
        assert_eq!(starts, ["0", "1", "8", "9", "10", "11", "the"]);
        assert!(evidence.lines_truncated);
    }
}
