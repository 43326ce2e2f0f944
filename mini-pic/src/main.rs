//! A 2D3V electromagnetic particle-in-cell code: Yee grid, Boris push, Esirkepov deposition.
//!
//! A failure on any rank travels up to `main` with `?`. There the ranks settle on one of them to
//! report it, and all end together; [`world`] says how.

mod bench;
mod cli;
mod device;
mod run;
mod setup;
mod storage;
mod world;

use std::process::ExitCode;

use clap::Parser;
use mini_common::{Result, print_usage};

use crate::cli::{Cli, Command, RANK_TIMEOUT};
use crate::world::World;

fn main() -> ExitCode {
    let cli = Cli::try_parse();
    let rank_timeout = match &cli {
        Ok(cli) => Some(cli.rank_timeout).filter(|&it| it > 0 && !cli.options().unguarded),
        Err(_) => Some(RANK_TIMEOUT),
    };
    let world = match World::join(rank_timeout) {
        Ok(world) => world,
        Err(error) => return error.report(),
    };
    match cli {
        Ok(cli) => world.conclude(start(&cli, &world)),
        Err(usage) => world.conclude_with(|| print_usage(&usage)),
    }
}

fn start(cli: &Cli, world: &World) -> Result<()> {
    let options = cli.options();
    options.apply();
    match (options.precompile, &cli.command) {
        (Some(capability), _) => options.fill_cache(&device::SOURCE, capability),
        (None, Some(Command::Bench(bench))) => bench::bench(bench, world),
        (None, None) => run::run(&cli.run, world),
    }
}
