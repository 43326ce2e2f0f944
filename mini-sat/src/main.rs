//! A SAT solver whose threads share learnt clauses through a GPU.

mod arena;
mod dimacs;
mod exchange;
mod formula;
mod order;
mod portfolio;
mod search;
mod trail;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::Parser;
use mini_common::{Error, Gpu, Options, Result, Text, print_usage, say};

use crate::exchange::{Exchange, KERNELS};
use crate::formula::Formula;
use crate::portfolio::Plan;
use crate::search::{Answer, Search, Statistics};

/// Decides a CNF formula: exits with 10 if it is satisfiable, and 20 if not
#[derive(Debug, Parser)]
#[command(version)]
struct Arguments {
    /// The formula, in DIMACS format (gzip is fine; - is standard input)
    #[arg(required_unless_present = "precompile")]
    formula: Option<PathBuf>,

    #[command(flatten)]
    plan: Plan,

    #[command(flatten)]
    options: Options,
}

fn main() -> ExitCode {
    let Arguments {
        formula,
        plan,
        options,
    } = match Arguments::try_parse() {
        Ok(arguments) => arguments,
        Err(usage) => return print_usage(&usage),
    };
    options.run(&KERNELS, || {
        run(&formula.unwrap_or_default(), plan, &options)
    })
}

fn run(path: &Path, plan: Plan, options: &Options) -> Result<ExitCode> {
    // The GPU comes first, so that the driver's memory counts in the budget.
    let gpu = Gpu::open(options, 0)?;
    let admit = |variables, clauses| plan.admit(variables, clauses, 0).map(drop);
    let formula = dimacs::read(&mut Text::open(path)?, admit)?;
    let mut exchange = Exchange::new(&gpu, formula.variables, plan.threads.into())?;
    let mut searches = plan.searches(&formula)?;
    say!(
        "c {} variables, {} clauses",
        formula.variables,
        formula.clauses.len()
    )?;

    let answer = portfolio::solve(&mut searches, &mut exchange)?;
    print_statistics(&searches, exchange.shared)?;
    match answer {
        Answer::Satisfiable(model) => print_model(&formula, &model).map(|()| 10.into()),
        Answer::Unsatisfiable => say!("s UNSATISFIABLE").map(|()| 20.into()),
    }
}

fn print_statistics(searches: &[Search], shared: usize) -> Result<()> {
    let total = |count: fn(Statistics) -> u64| -> u64 {
        searches.iter().map(|search| count(search.statistics)).sum()
    };
    say!("c conflicts: {}", total(|thread| thread.conflicts))?;
    say!("c restarts: {}", total(|thread| thread.restarts))?;
    say!("c reductions: {}", total(|thread| thread.reductions))?;
    say!("c clauses sent to the GPU: {shared}")?;
    say!(
        "c clauses imported from the GPU: {}",
        total(|thread| thread.imported)
    )
}

fn print_model(formula: &Formula, model: &[bool]) -> Result<()> {
    if let Some(clause) = formula.violated_by(model) {
        return Err(Error::new(
            format!("the model that was found leaves clause {clause} false"),
            "this is a bug in the solver, or a hardware fault: please report it with the formula",
        ));
    }
    say!("s SATISFIABLE")?;
    let mut line = String::from("v");
    for (variable, &value) in (1_i64..).zip(model) {
        line += &format!(" {}", if value { variable } else { -variable });
        if line.len() > 66 {
            say!("{line}")?;
            line.truncate(1);
        }
    }
    say!("{line} 0")
}
