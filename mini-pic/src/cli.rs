//! The command line.

use std::path::PathBuf;

use clap::{ArgAction, Args, Parser, Subcommand, value_parser};
use mini_common::Options;

use crate::setup::Case;

pub const RANK_TIMEOUT: u32 = 10;

/// A 2D3V electromagnetic particle-in-cell code for GPUs: electrons among fixed ions, in a
/// periodic box. Times are in 1/ωp, lengths in c/ωp and momenta in mc.
#[derive(Debug, Parser)]
#[command(version, args_conflicts_with_subcommands = true)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Option<Command>,

    #[command(flatten)]
    pub run: Run,

    /// End the job if a rank shows no sign of life for this long; 0 never does
    #[arg(long, global = true, value_name = "SECONDS", default_value_t = RANK_TIMEOUT)]
    pub rank_timeout: u32,
}

impl Cli {
    pub fn options(&self) -> &Options {
        match &self.command {
            Some(Command::Bench(bench)) => &bench.gpu,
            None => &self.run.gpu,
        }
    }
}

#[derive(Debug, Subcommand)]
pub enum Command {
    /// Time the particle push against a plain kernel and the GPU's copy bandwidth
    Bench(Bench),
}

#[derive(Debug, Args)]
pub struct Run {
    /// The step to stop at
    #[arg(short, long, default_value_t = 40)]
    pub steps: u64,

    #[command(flatten)]
    pub problem: Problem,

    #[command(flatten)]
    pub files: Files,

    #[command(flatten)]
    pub gpu: Options,
}

#[derive(Debug, Args)]
pub struct Problem {
    /// The plasma to start from
    #[arg(long, value_enum, default_value_t = Case::Thermal)]
    pub case: Case,

    /// Cells in the box
    #[arg(short, long, num_args = 2, value_names = ["NX", "NY"], default_values_t = [32, 32])]
    #[arg(action = ArgAction::Set, value_parser = value_parser!(u32).range(4..=65536))]
    pub grid: Vec<u32>,

    /// Ranks along each axis [default: all along y]
    #[arg(short, long, num_args = 2, value_names = ["X", "Y"])]
    #[arg(action = ArgAction::Set, value_parser = value_parser!(u32).range(1..=16384))]
    pub domains: Option<Vec<u32>>,

    /// Electrons in each cell
    #[arg(long, value_name = "N", default_value_t = 8)]
    #[arg(value_parser = value_parser!(u32).range(1..=4096))]
    pub per_cell: u32,

    /// The wave's amplitude, the beams' momentum or the thermal spread [default: 0.001, 0.1, 0.1]
    #[arg(long, value_name = "MC", value_parser = momentum)]
    pub momentum: Option<f64>,

    /// The time step [default: 95% of the Courant limit, at most 0.1]
    #[arg(long, value_parser = positive)]
    pub dt: Option<f64>,
}

#[derive(Clone, Debug, Args)]
#[command(next_help_heading = "Output")]
pub struct Files {
    /// Steps between two reports of the energies
    #[arg(long, value_name = "STEPS", default_value_t = 10)]
    #[arg(value_parser = value_parser!(u64).range(1..))]
    pub report_every: u64,

    /// Write the reported energies to this CSV file too
    #[arg(long, value_name = "FILE")]
    pub history: Option<PathBuf>,

    /// Dump fields and particles to this folder, as openPMD
    #[arg(short, long, value_name = "DIR")]
    pub output: Option<PathBuf>,

    /// The step of the first dump; the last step is always dumped
    #[arg(long, value_name = "STEP", default_value_t = 0, requires = "output")]
    pub output_from: u64,

    /// Steps between two dumps
    #[arg(long, value_name = "STEPS", default_value_t = 100, requires = "output")]
    #[arg(value_parser = value_parser!(u64).range(1..))]
    pub output_every: u64,

    /// Keep a checkpoint in this file: at intervals, on SIGTERM and at the end
    #[arg(long, value_name = "FILE")]
    pub checkpoint: Option<PathBuf>,

    /// Steps between two checkpoints
    #[arg(
        long,
        value_name = "STEPS",
        default_value_t = 1000,
        requires = "checkpoint"
    )]
    #[arg(value_parser = value_parser!(u64).range(1..))]
    pub checkpoint_every: u64,

    /// Continue from the checkpoint; without this, one that exists is an error
    #[arg(long, requires = "checkpoint")]
    pub restart: bool,

    /// How many ranks gather the others' data and write it
    #[arg(long, value_name = "N", default_value_t = 1)]
    #[arg(value_parser = value_parser!(u32).range(1..))]
    pub aggregators: u32,

    /// Give up on a file that takes longer than this to read or write
    #[arg(long, value_name = "SECONDS", default_value_t = 600)]
    #[arg(value_parser = value_parser!(u32).range(1..))]
    pub io_timeout: u32,
}

#[derive(Debug, Args)]
pub struct Bench {
    /// Cells in the box
    #[arg(short, long, num_args = 2, value_names = ["NX", "NY"], default_values_t = [1024, 1024])]
    #[arg(action = ArgAction::Set, value_parser = value_parser!(u32).range(4..=65536))]
    pub grid: Vec<u32>,

    /// Electrons in each cell
    #[arg(long, value_name = "N", default_value_t = 64)]
    #[arg(value_parser = value_parser!(u32).range(1..=4096))]
    pub per_cell: u32,

    /// Untimed steps, in which the electrons lose their initial order
    #[arg(long, value_name = "STEPS", default_value_t = 200)]
    pub warm_up: u32,

    /// Timed steps
    #[arg(short, long, default_value_t = 21, value_parser = value_parser!(u16).range(1..))]
    pub steps: u16,

    #[command(flatten)]
    pub gpu: Options,
}

fn positive(text: &str) -> Result<f64, &'static str> {
    let number = text.parse().ok().filter(|&number: &f64| number >= 1e-30);
    number.ok_or("expected a positive number")
}

/// Slower electrons would move by too few units of their fixed-point position.
fn momentum(text: &str) -> Result<f64, &'static str> {
    let number = text.parse().ok().filter(|u| (1e-4..=1e3).contains(u));
    number.ok_or("expected a number from 0.0001 to 1000")
}
