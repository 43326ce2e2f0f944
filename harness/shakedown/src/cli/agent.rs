//! `shakedown agent`, which a launcher starts in place of a rank.

use std::path::PathBuf;

use shakedown_run::{Context, Result};

use crate::signals;

#[derive(clap::Args)]
pub struct Arguments {
    /// The folder that holds the job
    shared: PathBuf,
}

pub fn main(Arguments { shared }: Arguments) -> Result<u8> {
    let end = shakedown_agent::serve(&shared).map(signals::end_as);
    end.cannot(format!("be an agent in {}", shared.display()))
}
