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

use crate::cli::{Cli, Command};
use crate::world::World;

fn main() -> ExitCode {
    let cli = Cli::try_parse();
    let world = match World::join() {
        Ok(world) => world,
        Err(error) => return error.report(),
    };
    match cli {
        Ok(cli) => world.conclude(start(&cli, &world)),
        Err(usage) => world.conclude_with(|| print_usage(&usage)),
    }
}

fn start(cli: &Cli, world: &World) -> Result<()> {
    let options = match &cli.command {
        Some(Command::Bench(bench)) => &bench.gpu,
        None => &cli.run.gpu,
    };
    options.apply();
    match (options.precompile, &cli.command) {
        (Some(capability), _) => options.fill_cache(&device::SOURCE, capability),
        (None, Some(Command::Bench(bench))) => bench::bench(bench, world),
        (None, None) => run::run(&cli.run, world),
    }
}
