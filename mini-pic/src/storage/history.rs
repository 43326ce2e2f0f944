//! The energy history, as CSV.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;
use std::sync::Arc;

use mini_common::{AtomicFile, Result, close};

use super::Disk;
use crate::device::Energies;

pub const COLUMNS: &str = "step,time,kinetic,electric,magnetic,total";

pub struct History<'a> {
    disk: &'a Disk,
    action: String,
    file: Arc<File>,
}

impl<'a> History<'a> {
    /// Keeps the rows before `first_step`: later ones are from work that a restart does again.
    pub fn open(disk: &'a Disk, path: &Path, first_step: u64) -> Result<Self> {
        let (action, path) = (
            format!("write the history {}", path.display()),
            path.to_owned(),
        );
        let file = disk.run(&action, move || {
            if first_step == 0 || !path.try_exists()? || !path.metadata()?.is_file() {
                let mut file = File::create(path)?;
                return writeln!(file, "{COLUMNS}").map(|()| file);
            }
            let old = fs::read(&path)?;
            let mut kept = AtomicFile::create(&path)?;
            writeln!(kept, "{COLUMNS}")?;
            for row in String::from_utf8_lossy(&old).split_inclusive('\n') {
                let step = row.split_once(',').and_then(|(step, _)| step.parse().ok());
                if row.ends_with('\n') && step.is_some_and(|step: u64| step < first_step) {
                    writeln!(kept, "{}", row.trim_end())?;
                }
            }
            kept.commit()?;
            File::options().append(true).open(path)
        })?;
        Ok(Self {
            disk,
            action,
            file: Arc::new(file),
        })
    }

    pub fn record(&self, step: u64, time: f64, energies: &Energies) -> Result<()> {
        let (
            Energies {
                kinetic,
                electric,
                magnetic,
            },
            total,
        ) = (energies, energies.total());
        let row =
            format!("{step},{time:.8e},{kinetic:.8e},{electric:.8e},{magnetic:.8e},{total:.8e}\n");
        let file = self.file.clone();
        self.disk
            .run(&self.action, move || (&*file).write_all(row.as_bytes()))
    }

    pub fn finish(self) -> Result<()> {
        self.disk.run(self.action, move || {
            Arc::into_inner(self.file).map_or(io::Result::Ok(()), close)
        })
    }
}
