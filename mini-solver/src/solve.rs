//! Runs a method until the true residual, worked out on the host, is small enough.
//!
//! The residual that a method updates drifts away from the true one, and would be perfect if
//! the kernels did nothing. So it only says when to look.

use std::ops::ControlFlow;

use mini_common::{Budget, Error, Result, filled};

use crate::device::{Device, Vector};
use crate::krylov::Method;
use crate::matrix::Matrix;

pub struct Goal {
    pub method: Method,
    pub tolerance: f64,
    pub max_iterations: usize,
}

pub struct Solution {
    pub x: Vec<f64>,
    pub iterations: usize,
    /// |b - A x| / |b|
    pub residual: f64,
}

/// Room for every iterate. It is claimed at the start, so that a job that is too large ends
/// then, and not hours later.
pub fn reserve_iterates(rows: usize, goal: &Goal) -> Result<Vec<f64>> {
    let len = rows.saturating_mul(goal.max_iterations);
    let what = format!("{} iterates", goal.max_iterations);
    Budget::detect(1)
        .require(&what, (len as u64).saturating_mul(8))
        // Not zeros, which the system would only promise.
        .and_then(|()| filled(&what, len, f64::NAN))
        .map_err(|error| {
            error.help("lower --max-iterations, drop --iterates, or ask for more memory")
        })
}

/// Solves A x = b, keeping as many iterates as `iterates` has room for.
pub fn solve(
    device: &Device,
    matrix: &Matrix,
    b: &[f64],
    goal: &Goal,
    iterates: &mut [f64],
) -> Result<Solution> {
    let vector = || filled("a vector", b.len(), 0.0);
    let (mut x, mut r, mut next) = (vector()?, vector()?, vector()?);
    let mut iterates = iterates.chunks_exact_mut(b.len());
    let (mut iterations, mut last_size) = (0, f64::INFINITY);
    let unit = unit(b);
    let b_size = norm(b.iter().map(|b| b / unit));
    loop {
        matrix.residual(b, &x, unit, &mut r);
        let size = norm(r.iter().copied());
        let residual = if size == 0.0 { 0.0 } else { size / b_size };
        if residual <= goal.tolerance {
            return Ok(Solution {
                x,
                iterations,
                residual,
            });
        }
        if iterations == goal.max_iterations || !residual.is_finite() || size >= last_size {
            return Err(no_convergence(goal, &x, iterations, residual));
        }

        // Solve for a correction, at a scale where no product overflows.
        r.iter_mut().for_each(|r| *r /= size);
        let corrected = |correction: &Vector, sum: &mut [f64]| {
            device.download(correction, sum)?;
            sum.iter_mut()
                .zip(&x)
                .for_each(|(sum, x)| *sum = x + size * *sum * unit);
            Result::<()>::Ok(())
        };
        let mut converged = false;
        let correction = goal
            .method
            .solve(device, &r, |correction: &Vector, updated: f64| {
                iterations += 1;
                if let Some(iterate) = iterates.next() {
                    corrected(correction, iterate)?;
                }
                converged = updated * residual <= goal.tolerance;
                let stop = converged || !updated.is_finite() || iterations == goal.max_iterations;
                Ok(if stop {
                    ControlFlow::Break(())
                } else {
                    ControlFlow::Continue(())
                })
            })?;
        corrected(&correction, &mut next)?;
        std::mem::swap(&mut x, &mut next);
        // A restart after a breakdown may go uphill for a while; one after convergence may not.
        last_size = if converged { size } else { f64::INFINITY };
    }
}

fn no_convergence(goal: &Goal, x: &[f64], iterations: usize, residual: f64) -> Error {
    let help = if iterations > 0 && !norm(x.iter().copied()).is_normal() {
        "x is beyond the range of double precision: rescale the system, and check that the \
         matrix is not singular"
    } else if residual < 1.0 && iterations < goal.max_iterations {
        "rounding allows no better for this matrix: raise --tolerance"
    } else {
        "raise --max-iterations or --tolerance, and check that the matrix is not singular"
    };
    let Goal {
        method, tolerance, ..
    } = goal;
    let message = format!(
        "{} did not converge: after {iterations} iterations the residual is {residual:.1e}, \
         above the tolerance of {tolerance:e}",
        method.name()
    );
    Error::new(message, help)
}

/// A power of two near the largest value. Dividing by it is exact, and in such units a residual
/// neither underflows nor overflows.
fn unit(b: &[f64]) -> f64 {
    let largest = b
        .iter()
        .fold(f64::MIN_POSITIVE, |most, b| most.max(b.abs()));
    let exponent_bits = f64::INFINITY.to_bits();
    f64::from_bits(largest.to_bits() & exponent_bits)
}

/// Free of the overflow and underflow of a sum of squares.
fn norm(vector: impl Iterator<Item = f64>) -> f64 {
    vector.fold(0.0, f64::hypot)
}
