//! `shakedown agent`, which a launcher starts in place of a rank.

use std::path::PathBuf;

use shakedown_run::{Context, Result, STAND_INS};
use shakedown_supervisor::StandIn;

use crate::signals;

#[derive(clap::Args)]
pub struct Arguments {
    /// The folder that holds the job
    shared: PathBuf,
}

pub fn main(Arguments { shared }: Arguments) -> Result<u8> {
    StandIn::offer(&STAND_INS);
    let end = shakedown_agent::serve(&shared).map(signals::end_as);
    end.cannot(format!("be an agent in {}", shared.display()))
}
