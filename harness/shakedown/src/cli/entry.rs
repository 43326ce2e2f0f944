//! The subcommands and the exit status.

use std::process::ExitCode;

use clap::{CommandFactory, Parser};
use shakedown_run::{Error, Result};

use super::{agent, audit, check, doctor, exec, explain, faults, init, judge, lint, run};
use crate::exit::{HARNESS_FAILED, USAGE, fail};
use crate::{output, signals};

const EXIT_STATUS: &str = "\
Exit status: 0 all as expected; 1 a finding; 2 wrong usage, a bad file, or nothing selected;
3 no finding, but something was unsupported or unverified.";

/// Runs a program under the faults that clusters really have, and passes it only if it says what
/// went wrong.
#[derive(Parser)]
#[command(name = "shakedown", version, after_help = EXIT_STATUS)]
enum Command {
    /// Run scenario files and folders, or judge one command under --fault
    Run(Box<run::Arguments>),
    /// Just run a command on the chosen GPU, under the faults, with no verdict
    Exec(exec::Arguments),
    /// Watch a healthy run, work out which faults apply, and try them all
    Audit(Box<audit::Arguments>),
    /// Judge again the runs that --record saved
    Judge(judge::Arguments),
    /// Name the cause behind a real job's log
    Explain(explain::Arguments),
    /// Find mistakes in a Slurm batch script
    Lint(lint::Arguments),
    /// Validate scenarios without running them
    Check(check::Arguments),
    /// Describe the faults
    Faults(faults::Arguments),
    /// Print the JSON Schema of a scenario, for editors
    Schema,
    /// Say what this machine can do
    Doctor(doctor::Arguments),
    /// Write a first scenario
    Init(init::Arguments),
    /// Run one rank of a job on several nodes
    #[command(hide = true)]
    Agent(agent::Arguments),
    /// Print completions for a shell
    Completions { shell: clap_complete::Shell },
}

/// The whole of the `shakedown` binary.
pub fn main() -> ExitCode {
    let command = Command::parse();
    signals::survive_the_file_size_limit();
    let failure = if matches!(command, Command::Exec(_) | Command::Agent(_)) {
        HARNESS_FAILED
    } else {
        USAGE
    };
    match dispatch(command) {
        Ok(status) => status.into(),
        Err(Error::Interrupted) => signals::end_as_interrupted(),
        Err(error) => fail(&error, failure),
    }
}

fn dispatch(command: Command) -> Result<u8> {
    match command {
        Command::Run(arguments) => run::main(*arguments),
        Command::Exec(arguments) => exec::main(arguments),
        Command::Audit(arguments) => audit::main(*arguments),
        Command::Judge(arguments) => judge::main(arguments),
        Command::Explain(arguments) => explain::main(arguments),
        Command::Lint(arguments) => lint::main(arguments),
        Command::Agent(arguments) => agent::main(arguments),
        Command::Check(arguments) => check::main(arguments),
        Command::Faults(arguments) => faults::main(arguments),
        Command::Schema => {
            output::print(&format!("{:#}\n", shakedown_scenario::schema().as_value())).map(|()| 0)
        }
        Command::Doctor(arguments) => doctor::main(arguments),
        Command::Init(arguments) => init::main(arguments),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Command::command(), "shakedown", &mut script);
            output::print(&String::from_utf8_lossy(&script)).map(|()| 0)
        }
    }
}
