//! `shakedown agent`, which a launcher starts in place of a rank.

use std::path::PathBuf;

use shakedown_evidence::End;
use shakedown_run::{Context, Result};

use super::signals;

#[derive(clap::Args)]
pub struct Arguments {
    /// The folder that holds the job
    shared: PathBuf,
}

/// Ends as the rank did, so that the launcher acts as it would have.
pub fn main(Arguments { shared }: Arguments) -> Result<u8> {
    let end =
        shakedown_agent::serve(&shared).cannot(format!("be an agent in {}", shared.display()))?;
    Ok(match end {
        End::Exited(code) => code as u8,
        End::Signalled(signal) => signals::end_by(signal),
    })
}
