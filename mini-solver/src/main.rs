//! Solves a sparse linear system on a GPU, and checks the answer on the host.

mod device;
mod krylov;
mod market;
mod matrix;
mod problem;
mod solve;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::{Parser, value_parser};
use mini_common::{
    AtomicFile, Cannot, Error, Gpu, Options, Result, Role, filled, print_usage, require_distinct,
    say,
};

use crate::device::{Device, KERNELS};
use crate::krylov::Method;
use crate::matrix::Matrix;
use crate::solve::Goal;

/// Solves A x = b on a GPU, with Jacobi-preconditioned CG or BiCGStab
#[derive(Debug, Parser)]
#[command(version)]
struct Arguments {
    /// The matrix, in Matrix Market format (gzip is fine; - is standard input)
    #[arg(required_unless_present_any = ["poisson", "precompile"])]
    matrix: Option<PathBuf>,

    /// Use the Poisson problem on a cube of N x N x N points instead
    #[arg(long, value_name = "N", conflicts_with = "matrix")]
    #[arg(value_parser = value_parser!(u32).range(1..=674))]
    poisson: Option<u32>,

    /// The right-hand side, in Matrix Market format [default: all ones]
    #[arg(long, value_name = "FILE")]
    rhs: Option<PathBuf>,

    /// Write the solution here
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,

    /// Write every iterate here, one in each column; they wait in host memory
    #[arg(long, value_name = "FILE")]
    iterates: Option<PathBuf>,

    /// [default: cg if the matrix is symmetric, else bicgstab]
    #[arg(long)]
    method: Option<Method>,

    /// Stop when |b - A x| / |b| is this small
    #[arg(long, default_value = "1e-8", value_parser = fraction)]
    tolerance: f64,

    /// Give up after this many iterations
    #[arg(long, value_name = "N", default_value_t = 10_000)]
    max_iterations: usize,

    #[command(flatten)]
    options: Options,
}

fn fraction(text: &str) -> Result<f64, &'static str> {
    let number = text
        .parse()
        .ok()
        .filter(|number| 0.0 < *number && *number < 1.0);
    number.ok_or("expected a number between 0 and 1")
}

fn main() -> ExitCode {
    match Arguments::try_parse() {
        Ok(arguments) => arguments.options.run(&KERNELS, || run(&arguments)),
        Err(usage) => print_usage(&usage),
    }
}

fn given<'a>(files: [(&'a str, &'a Option<PathBuf>); 2]) -> Vec<Role<'a>> {
    let named = files.map(|(role, path)| Some((role, path.as_deref()?)));
    named.into_iter().flatten().collect()
}

fn run(arguments: &Arguments) -> Result<ExitCode> {
    // Whatever can be refused cheaply comes first. The driver's memory counts in the budget too.
    require_distinct(
        &given([
            ("the matrix", &arguments.matrix),
            ("the right-hand side", &arguments.rhs),
        ]),
        &given([
            ("the solution", &arguments.output),
            ("the iterates", &arguments.iterates),
        ]),
    )?;
    let output = arguments
        .output
        .as_deref()
        .map(Output::create)
        .transpose()?;
    let history = arguments
        .iterates
        .as_deref()
        .map(Output::create)
        .transpose()?;
    let gpu = Gpu::open(&arguments.options, 0)?;

    let matrix = match &arguments.matrix {
        Some(path) => problem::read_matrix(path)?,
        None => problem::poisson(arguments.poisson.unwrap_or(1))?,
    };
    let rows = matrix.rows();
    let b = match &arguments.rhs {
        Some(path) => problem::read_vector(path, rows)?,
        None => filled("the right-hand side", rows, 1.0)?,
    };
    let goal = Goal {
        method: choose(arguments.method, &matrix)?,
        tolerance: arguments.tolerance,
        max_iterations: arguments.max_iterations,
    };
    let device = Device::new(&gpu, &matrix)?;
    let mut iterates = match history {
        Some(_) => solve::reserve_iterates(rows, &goal)?,
        None => Vec::new(),
    };
    say!("matrix: {rows} rows, {} entries", matrix.values.len())?;

    let solution = solve::solve(&device, &matrix, &b, &goal, &mut iterates)?;
    if let Some(output) = output {
        output.write(rows, &solution.x)?;
    }
    if let Some(history) = history {
        history.write(rows, &iterates[..rows * solution.iterations])?;
    }
    say!(
        "iterations: {} ({})",
        solution.iterations,
        goal.method.name()
    )?;
    say!("true residual: {:.3e}", solution.residual)?;
    Ok(ExitCode::SUCCESS)
}

fn choose(asked: Option<Method>, matrix: &Matrix) -> Result<Method> {
    match (asked, matrix.is_symmetric()) {
        (Some(Method::Cg), false) => Err(Error::new(
            "cannot use CG: the matrix is not symmetric",
            "pass --method bicgstab",
        )),
        (Some(method), _) => Ok(method),
        (None, true) => Ok(Method::Cg),
        (None, false) => Ok(Method::Bicgstab),
    }
}

struct Output {
    file: AtomicFile,
    action: String,
}

impl Output {
    fn create(path: &Path) -> Result<Self> {
        let action = format!("write {}", path.display());
        let file = AtomicFile::create(path).cannot(&action)?;
        Ok(Self { file, action })
    }

    fn write(mut self, rows: usize, values: &[f64]) -> Result<()> {
        let written = market::write_dense(&mut self.file, rows, values);
        written
            .and_then(|()| self.file.commit())
            .cannot(self.action)
    }
}
