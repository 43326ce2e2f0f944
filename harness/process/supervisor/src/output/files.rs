//! The files that hold a captured run's standard output and error.

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use shakedown_evidence::STREAM_LIMIT;

use crate::Error;

/// The files for standard output and standard error, each with the bytes sent to it so far.
pub struct StreamFiles([(File, u64); 2]);

impl StreamFiles {
    /// Standard error lies beside standard output.
    pub fn paths(stdout: &Path) -> [PathBuf; 2] {
        [stdout.into(), stdout.with_extension("err")]
    }

    pub fn create(stdout: &Path) -> Result<Self, Error> {
        let [out, err] = Self::paths(stdout).map(File::create);
        let failed = || Error::writing(stdout);
        Ok(Self([
            (out.map_err(failed())?, 0),
            (err.map_err(failed())?, 0),
        ]))
    }

    pub fn append(&mut self, stream: usize, bytes: &[u8]) -> io::Result<()> {
        let (file, total) = &mut self.0[stream];
        let room = STREAM_LIMIT.saturating_sub(*total).min(bytes.len() as u64);
        *total += bytes.len() as u64;
        file.write_all(&bytes[..room as usize])
    }

    pub fn are_truncated(&self) -> bool {
        self.0.iter().any(|(_, total)| *total > STREAM_LIMIT)
    }
}
