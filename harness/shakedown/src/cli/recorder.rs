//! Writes the file that `--record` names, as the runs end.

use std::fs::File;
use std::io::{self, BufWriter};
use std::path::{Path, PathBuf};

use shakedown_evidence::Trial;
use shakedown_evidence::record::Writer;
use shakedown_report::secrets;
use shakedown_run::{Context, Error, Result};
use shakedown_scenario::text::printable;

use crate::output;

pub struct Recorder {
    path: PathBuf,
    /// A failed write is told at the end, so that it does not cost the verdicts.
    writer: io::Result<Writer<BufWriter<File>>>,
}

impl Recorder {
    pub fn create(path: &Path) -> Result<Self> {
        if path == Path::new("-") {
            return Err(Error::Usage("a record needs a file of its own".into()));
        }
        let writer = File::create(path).and_then(|file| Writer::new(BufWriter::new(file)));
        let writer = Ok(writer.cannot(format!("write {}", path.display()))?);
        Ok(Self {
            path: path.into(),
            writer,
        })
    }

    pub fn add(&mut self, trial: &Trial) {
        let add = |writer: &mut Writer<_>| {
            let (trial, is_faithful) = secrets::for_a_record(trial)?;
            if !is_faithful {
                output::warn(&format!(
                    "warning: the verdict of {} depends on a secret, so its record may get another",
                    printable(&trial.subject.name)
                ));
            }
            writer.add(&trial)
        };
        if let Ok(Err(error)) = self.writer.as_mut().map(add) {
            self.writer = Err(error);
        }
    }

    pub fn finish(self, not_run: usize) -> Result<()> {
        let finished = self.writer.and_then(|writer| writer.finish(not_run));
        finished.cannot(format!("write {}", self.path.display()))
    }
}
